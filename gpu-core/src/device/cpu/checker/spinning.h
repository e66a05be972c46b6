// Tells a thread that waits for another from one that will wait for ever.

namespace ks_cpu {

static void yield(Block*, unsigned thread);

static void let_others_run(CheckedWorker& worker) {
    const Site site = worker.last_instruction;
    const uintptr_t address = worker.checked_address;
    const unsigned number = worker.site;
    worker.checked_address = 0;
    yield(&worker, worker.current);
    worker.last_instruction = site, worker.checked_address = address, worker.site = number;
}

// A thread that keeps reading the same few addresses, and writes nothing, may be waiting. It lets
// the others run, and if memory stays as it is for long enough, it will wait for ever.
static void watch_for_spinning(CheckedWorker& worker, uintptr_t address, Access access) {
    constexpr unsigned TURN = 1024, PATIENCE = 1 << 28;
    ThreadState& thread = worker.thread();
    bool is_repeat = false;
    for (uintptr_t recent : thread.recent_reads) is_repeat |= recent == address;
    if (!is_repeat) {
        thread.recent_reads[thread.reads++ % 4] = address;
        return;
    }
    const unsigned weight = is_strong(access) ? 64 : 4;
    if ((worker.checker->futile_polls += weight) > PATIENCE)
        stop(worker, culprit(worker), {},
             "endless wait: a thread spins on memory that no running thread changes. Unless a "
             "launch is "
             "cooperative, a block cannot count on a later one having started");
    if ((thread.strain += weight) < TURN) return;
    thread.strain = 0;
    if (access == Access::VolatileRead)
        add_once(worker, worker.checker->polls, worker.last_instruction);
    let_others_run(worker);
}

static void note_progress(CheckedWorker& worker) {
    worker.checker->futile_polls = worker.thread().strain = 0;
}

}  // namespace ks_cpu
