// Elementwise kernels. All of a thread's loads are issued before its first element is computed.

namespace ks {

template <class Body, int WIDTH, int COUNT, class Plan, class... Loaded>
KS_DEVICE void compute_and_store(const Place<Plan>* places, Loaded&&... loaded) {
    KS_UNROLL
    for (int pack = 0; pack < COUNT; ++pack) {
        KS_EACH_ITEM
        for (int item = 0; item < WIDTH; ++item) Body::ks_apply(loaded.at(pack, item)...);
    }
    KS_UNROLL
    for (int pack = 0; pack < COUNT; ++pack) (loaded.store(pack, places[pack]), ...);
}

template <class Plan> struct Runs {
    typedef typename Plan::Index Index;
    Divisor<Index> extents[Plan::RANK];
    Index count, full_blocks, head;

    // The first blocks take whole packs with no bounds to check. The rest take the loose elements
    // before and after those, one a thread.
    template <class Body, class... Operands>
    KS_DEVICE void walk(const Operands&... operands) const {
        constexpr Index STEP = Plan::THREADS * Plan::WIDTH, BLOCK = STEP * Plan::UNROLL;
        Index block = blockIdx.x, thread = threadIdx.x;
        if (block < full_blocks) {
            visit<Body, Plan::WIDTH, Plan::UNROLL>(head + block * BLOCK + thread * Plan::WIDTH,
                                                   STEP, operands...);
        } else {
            Index loose = (block - full_blocks) * Plan::THREADS + thread;
            Index element = loose < head ? loose : loose + full_blocks * BLOCK;
            if (element < count) visit<Body, 1, 1>(element, 0, operands...);
        }
    }

    template <class Body, int WIDTH, int COUNT, class... Operands>
    KS_DEVICE void visit(Index first, Index step, const Operands&... operands) const {
        Place<Plan> places[COUNT];
        KS_UNROLL
        for (int pack = 0; pack < COUNT; ++pack) {
            places[pack].template locate<0, Plan::RANK>(first + pack * step, extents);
            places[pack].inside = true;
        }
        compute_and_store<Body, WIDTH, COUNT>(places,
                                              operands.template load<WIDTH, COUNT>(places)...);
    }
};

}  // namespace ks
