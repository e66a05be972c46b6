// A kernel's own `malloc` and `free`.

namespace ks_cpu {

static void* allocate(size_t bytes) {
    CheckedWorker& worker = checked(*running);
    uintptr_t address = worker.checker->survey.allocate(bytes ? bytes : 1);
    // Even if the first access to it is an overrun, no other array is blamed.
    if (address) adopt_allocation(worker, address, 1);
    return reinterpret_cast<void*>(address);
}

static void deallocate(Site site, void* pointer) {
    CheckedWorker& worker = checked(*running);
    auto address = reinterpret_cast<uintptr_t>(pointer);
    judge_suspects(worker);
    worker.last_instruction = site;
    if (!pointer) return;
    Checker& checker = *worker.checker;
    Region& freed = checker.freed[checker.frees++ % 16];
    if (!checker.survey.find_allocation(address, &freed) || !checker.survey.free(address))
        stop(worker, culprit(worker), {},
             "bad free: the pointer did not come from `malloc`, or has been freed already");
    checker.shadow.forget(freed.begin, freed.end);
    for (Region& region : worker.regions) {
        if (region.kind != Region::Elsewhere || region.begin != address) continue;
        region = worker.regions.items[--worker.regions.size];
        break;
    }
    worker.last_region = 0;
}

}  // namespace ks_cpu
