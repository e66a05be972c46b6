// The points at which the scheduler lets the checked device look. The plain device passes them by.

namespace ks_cpu::observer {

using Subject = Worker;
constexpr int UNDEFINED_BYTE = 0;
constexpr const Events* EVENTS = nullptr;

static bool begin_work(Worker&) { return true; }
static void end_work(Worker&) {}
static void begin_block(Worker&) {}
static void run_threads(Worker& worker) { worker.job->entry(&worker, worker.started); }
static void pause(Worker&) {}
static void resume(Worker&) {}
static void stray(Worker&) {}
static Party running_thread(Worker& worker, const void* instruction) {
    return party(worker, UNKNOWN_THREAD, "in", instruction);
}
static void idle(Worker&) { sched_yield(); }
static void arrive_at_barrier(Worker&, unsigned) {}
static void pass_barrier(Worker&) {}
static void arrive_at_named_barrier(Worker&, unsigned, bool) {}
static void pass_named_barrier(Worker&, unsigned, unsigned) {}
static void converge(Worker&, unsigned, unsigned) {}
static void pass_grid_barrier(Worker&) {}
static void arrive_at_warp_operation(Worker&, unsigned) {}
static void pass_warp_operation(Worker&, unsigned, unsigned) {}

}  // namespace ks_cpu::observer
