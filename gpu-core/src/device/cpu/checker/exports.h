// The functions that `mod.rs` calls.

// Returns null if memory has run out.
KS_EXPORT Checker* ks_new_checker(const Survey* survey) {
    auto* checker = static_cast<Checker*>(calloc(1, sizeof(Checker)));
    if (!checker) return nullptr;
    checker->survey = *survey, checker->clock = 1;
    pthread_mutex_init(&checker->lock, nullptr);
    for (pthread_cond_t& condition : checker->turn_has_passed)
        pthread_cond_init(&condition, nullptr);
    return checker;
}

// What the launch has found. It lasts until the checker is freed.
KS_EXPORT const Finding* ks_findings(Checker* checker, size_t* count) {
    grant_excuses(*checker);
    *count = checker->findings.size;
    return checker->findings.items;
}

KS_EXPORT void ks_free_checker(Checker* checker) {
    checker->shadow.release(), checker->graph.release(), checker->findings.release();
    checker->looks.release(), checker->polls.release();
    pthread_mutex_destroy(&checker->lock);
    for (pthread_cond_t& condition : checker->turn_has_passed) pthread_cond_destroy(&condition);
    free(checker);
}
