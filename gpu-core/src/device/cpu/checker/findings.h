// Collects the faults after which a launch can go on, one for each kind and pair of sites.

namespace ks_cpu {

static bool holds(const List<Site>& sites, Site site) {
    for (Site other : sites)
        if (other == site) return true;
    return false;
}

static void add_once(CheckedWorker& worker, List<Site>& sites, Site site) {
    if (!holds(sites, site) && !sites.push(site)) run_out_of_memory(worker);
}

// Returns a finding whose text is yet to be written, or null if there is one like it.
static Finding* new_finding(CheckedWorker& worker, const char* kind, Party first, Party second,
                            Excuse excuse = Excuse::None, unsigned reader = 0) {
    constexpr size_t MOST_FINDINGS = 4096;
    List<Finding>& findings = worker.checker->findings;
    for (const Finding& known : findings) {
        const Site one = known.fault.parties[0].instruction,
                   other = known.fault.parties[1].instruction;
        if (known.kind == kind && known.excuse == excuse &&
            ((one == first.instruction && other == second.instruction) ||
             (one == second.instruction && other == first.instruction)))
            return nullptr;
    }
    if (findings.size == MOST_FINDINGS) return nullptr;
    if (!findings.push({{"", {first, second}, worker.checked_address}, excuse, reader, kind}))
        run_out_of_memory(worker);
    return findings.end() - 1;
}

// The arguments are only evaluated for a new finding.
#define WORD_FINDING(finding, ...)  \
    if (Finding* added = (finding)) \
    snprintf(added->fault.what, sizeof added->fault.what, __VA_ARGS__)

static const char UNINITIALISED[] = "uninitialised memory";

// A read that came before its writer is a race, and reported as one.
static void withdraw_unwritten(Checker& checker, Site read, uintptr_t begin, uintptr_t end) {
    for (Finding& finding : checker.findings)
        if (finding.kind == UNINITIALISED && finding.fault.parties[0].instruction == read &&
            finding.fault.address - begin < end - begin)
            finding.kind = "", finding.excuse = Excuse::Granted;
}

static void grant_excuses(Checker& checker) {
    for (Finding& finding : checker.findings) {
        const Site read = finding.fault.parties[finding.reader].instruction;
        if (finding.excuse != Excuse::None &&
            (holds(checker.looks, read) ||
             (finding.excuse == Excuse::Poll && holds(checker.polls, read))))
            finding.excuse = Excuse::Granted;
    }
}

}  // namespace ks_cpu
