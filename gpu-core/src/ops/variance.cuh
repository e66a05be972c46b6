// The sums of some elements' distances from a centre, and of their squared magnitudes.

template <class X, class = void> struct Parts {
    static constexpr int COUNT = 1;
    static KS_DEVICE double get(X x, int) { return double(x); }
};

template <class X> struct Parts<X, decltype(void(X::im))> {
    static constexpr int COUNT = 2;
    static KS_DEVICE double get(X x, int part) { return part == 0 ? x.re : x.im; }
};

struct Moments {
    static constexpr int PARTS = Parts<T>::COUNT;
    double sums[PARTS];
    double squares;

    static KS_DEVICE Moments of(T x, Centre centre) {
        Moments moments;
        for (int part = 0; part < PARTS; ++part) {
            const double distance = Parts<T>::get(x, part) - Parts<Centre>::get(centre, part);
            moments.sums[part] = distance;
            moments.squares = distance * distance + (part == 0 ? -0.0 : moments.squares);
        }
        return moments;
    }

    friend KS_DEVICE Moments operator+(Moments a, Moments b) {
        for (int part = 0; part < PARTS; ++part) a.sums[part] += b.sums[part];
        a.squares += b.squares;
        return a;
    }

    KS_DEVICE double variance(unsigned long long count, unsigned long long ddof) const {
        double about_mean = squares;
        for (double sum : sums) about_mean -= sum * (sum / count);
        return (about_mean < 0 ? 0 : about_mean) / (count > ddof ? count - ddof : 0);
    }
};
