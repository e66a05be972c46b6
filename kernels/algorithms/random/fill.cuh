// Fills an array from one stream. Each block of four words gives COUNT neighbouring elements.
template <int COUNT, class Draw>
KS_DEVICE void fill(T* out, spread::u64 len, spread::u64 seed, spread::u64 stream, Draw draw) {
    for (auto block : spread::over_grid((len + COUNT - 1) / COUNT)) {
        ks::Random random(seed, stream, block);
        ks::Pack<T, COUNT> drawn;
        KS_UNROLL
        for (int item = 0; item < COUNT;) item += draw(random, drawn.items + item);
        if ((block + 1) * COUNT <= len) {
            ((ks::Pack<T, COUNT>*)out)[block] = drawn;
            continue;
        }
        KS_UNROLL
        for (int item = 0; item < COUNT; ++item)
            if (block * COUNT + item < len) out[block * COUNT + item] = drawn.items[item];
    }
}

// The type in which a float is drawn.
typedef ks::Choose<sizeof(T) == 8, double, float>::type Real;
