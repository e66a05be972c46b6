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

KS_EXPORT void ks_free_checker(Checker* checker) {
    checker->shadow.release(), checker->releases.release();
    pthread_mutex_destroy(&checker->lock);
    for (pthread_cond_t& condition : checker->turn_has_passed) pthread_cond_destroy(&condition);
    free(checker);
}
