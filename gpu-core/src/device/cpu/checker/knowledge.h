// What a thread has learnt, through fences and flags, of other threads' accesses.
//
// A vector clock would cost a number for each thread of the grid. Instead each release is a node of
// one graph, which points to what its thread knew by then, and a thread's knowledge is one node.

namespace ks_cpu {

// The number of a node. 0 knows nothing.
using Knowledge = unsigned;

// Up to when the accesses of a thread, its warp and its block lie behind a fence.
struct Fenced {
    Time own, warp, block;
    Knowledge earlier;

    bool operator==(const Fenced& other) const {
        return own == other.own && warp == other.warp && block == other.block &&
               earlier == other.earlier;
    }
};

// All zeros is an empty one.
class Graph {
    struct Node {
        Time time;  // It tells of no later access.
        Time own, warp, whole_block;
        Knowledge parents[2];
        unsigned block, thread, mark;

        bool covers(Stamp access) const {
            return block == access.block &&
                   (access.time < whole_block ||
                    (thread / 32 == access.thread / 32 && access.time < warp) ||
                    (thread == access.thread && access.time < own));
        }
    };
    struct Reached {
        unsigned block;
        Knowledge node;
    };

    List<Node> nodes;
    List<Knowledge> unvisited;
    unsigned marks;
    // The releases since `floor` that `root` leads to, by block. One thread asks many questions in a row.
    List<Reached> reached;
    Knowledge root;
    Time floor;

    Node& at(Knowledge number) const { return nodes.items[number - 1]; }

    template <class T> static void push(List<T>& list, const T& item) {
        if (!list.push(item)) run_out_of_memory(*running);
    }

    bool leads_to(Knowledge one, Knowledge other) const {
        return at(one).parents[0] == other || at(one).parents[1] == other;
    }

    // Visits the nodes that `from` leads to, nearest first, until `visit` returns true.
    template <class Visit> bool search(Knowledge from, Time since, Visit visit) {
        unvisited.size = 0, marks++;
        push(unvisited, from);
        for (size_t next = 0; next < unvisited.size; next++) {
            const Knowledge number = unvisited.items[next];
            if (!number || at(number).mark == marks || at(number).time <= since) continue;
            at(number).mark = marks;
            if (visit(number)) return true;
            push(unvisited, at(number).parents[1]), push(unvisited, at(number).parents[0]);
        }
        return false;
    }

    void gather(Knowledge from, Time since) {
        reached.size = 0, root = from, floor = since;
        search(from, since, [&](Knowledge number) {
            const Node& node = at(number);
            if (node.own | node.warp | node.whole_block) push(reached, {node.block, number});
            return false;
        });
        qsort(reached.items, reached.size, sizeof(Reached), [](const void* one, const void* other) {
            unsigned a = static_cast<const Reached*>(one)->block,
                     b = static_cast<const Reached*>(other)->block;
            return (a > b) - (a < b);
        });
    }

public:
    Knowledge add(Time now, unsigned block, unsigned thread, Fenced fenced) {
        push(nodes,
             {now, fenced.own, fenced.warp, fenced.block, {fenced.earlier, 0}, block, thread, 0});
        return nodes.size;
    }

    Knowledge join(Knowledge one, Knowledge other) {
        if (!one || one == other) return other;
        if (!other || leads_to(one, other)) return one;
        if (leads_to(other, one)) return other;
        // Neighbouring cells, and the scopes of one cell, ask for the same union.
        for (Knowledge recent = nodes.size; recent > 0 && recent + 4 > nodes.size; recent--)
            if (at(recent).parents[0] == one && at(recent).parents[1] == other) return recent;
        const Time time = at(one).time > at(other).time ? at(one).time : at(other).time;
        push(nodes, {time, 0, 0, 0, {one, other}, 0, 0, 0});
        return nodes.size;
    }

    bool knows(Knowledge knowledge, Stamp access) {
        constexpr unsigned QUICK_STEPS = 32;
        if (!knowledge || at(knowledge).time <= access.time) return false;
        if (knowledge != root || access.time < floor) {
            unsigned steps = 0;
            if (!search(knowledge, access.time, [&](Knowledge number) {
                    return at(number).covers(access) || ++steps == QUICK_STEPS;
                }))
                return false;
            if (steps < QUICK_STEPS) return true;
            // Looking twice as far back as is asked keeps a walk through older accesses linear.
            const Time age = at(knowledge).time - access.time;
            gather(knowledge, access.time > age ? access.time - age : 0);
        }
        size_t first = 0;
        for (size_t end = reached.size; first < end;) {
            const size_t middle = (first + end) / 2;
            if (reached.items[middle].block < access.block)
                first = middle + 1;
            else
                end = middle;
        }
        for (; first < reached.size && reached.items[first].block == access.block; first++)
            if (at(reached.items[first].node).covers(access)) return true;
        return false;
    }

    void release() { nodes.release(), unvisited.release(), reached.release(); }
};

}  // namespace ks_cpu
