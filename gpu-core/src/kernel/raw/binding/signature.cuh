// Compares the parameters of an existing kernel with those of its Rust declaration.
//
// A mismatch asks for a member that does not exist. Every compiler then prints the type that lacks
// it, template arguments and all, and signature.rs reads them back.
//
// This comes before the user's source. What is named after it starts with `ks_`, to miss its macros.
namespace ks_signature {

template <int Count> struct wrong_count {};
template <int Index, class C> struct wrong_type {};

template <class...> struct ks_list {};
template <class... C> using Pointer = void (*)(C...);
// Among functions of one name, such as a kernel `norm` and CUDA's own, only a kernel returns void.
template <class... C> __device__ Pointer<C...> ks_pointer_to(void (*)(C...));
template <class... C> __device__ ks_list<C...> ks_parameters_of(void (*)(C...));

template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;
template <class A, class... B> constexpr bool among = (same<A, B> || ...);

template <class C> constexpr bool ks_is_const = same<C, const C>;

// A type without its qualifiers and array bounds.
template <class C> struct Item {
    using type = C;
};
template <class C> using item = typename Item<const volatile C>::type;
template <class C> struct Item<const volatile C> {
    using type = C;
};
template <class C, size_t N> struct Item<const volatile C[N]> {
    using type = item<C>;
};

// The type of one lane of a vector.
template <class C> struct ks_lane {
    using ks_type = C;
};
#define KS_LANES(name, lane)              \
    template <> struct ks_lane<name##1> { \
        using ks_type = lane;             \
    };                                    \
    template <> struct ks_lane<name##2> { \
        using ks_type = lane;             \
    };                                    \
    template <> struct ks_lane<name##3> { \
        using ks_type = lane;             \
    };                                    \
    template <> struct ks_lane<name##4> { \
        using ks_type = lane;             \
    };
KS_LANES(char, signed char)
KS_LANES(uchar, unsigned char)
KS_LANES(short, short)
KS_LANES(ushort, unsigned short)
KS_LANES(int, int)
KS_LANES(uint, unsigned)
KS_LANES(long, long)
KS_LANES(ulong, unsigned long)
KS_LANES(longlong, long long)
KS_LANES(ulonglong, unsigned long long)
KS_LANES(float, float)
KS_LANES(double, double)

// Each type below stands for a Rust type, and `fits` says which C types it may be passed as.

template <size_t Size, class... Choices> struct Integer {
    template <class C>
    static constexpr bool fits = sizeof(C) == Size && (among<C, char, Choices...> || __is_enum(C));
};
template <size_t Size> using ks_signed = Integer<Size, signed char, short, int, long, long long>;
template <size_t Size>
using ks_unsigned =
    Integer<Size, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>;

template <class Rust> struct ks_exactly {
    template <class C> static constexpr bool fits = same<C, Rust>;
};

// `cuComplex` is a vector, and every library's `complex<T>` is a template.
template <class C> struct Part : ks_lane<C> {};
template <template <class> class Template, class T> struct Part<Template<T>> {
    using ks_type = T;
};
template <class Real> struct ks_complex {
    template <class C>
    static constexpr bool fits =
        sizeof(C) == 2 * sizeof(Real) && same<typename Part<C>::ks_type, Real>;
};

template <size_t Size, class... Fields> struct ks_struct {
    template <class C>
    static constexpr bool fits = sizeof(C) == Size && (Fields::template ks_is_in<C>(0) && ...);
};
#define KS_FIELD(label, name, offset, size, ...)                                           \
    struct label {                                                                         \
        template <class ks_c, class ks_member = decltype(ks_c::name)>                      \
        __device__ static constexpr bool ks_is_in(int) {                                   \
            return KS_OFFSET(ks_c, name) == offset && sizeof(ks_member) == size &&         \
                   ks_holds<ks_member, __VA_ARGS__>();                                     \
        }                                                                                  \
        template <class> __device__ static constexpr bool ks_is_in(long) { return false; } \
    };

// Whether memory of type C is a whole number of Rust's elements.
template <class C, class Rust> __device__ constexpr bool ks_holds() {
    if constexpr (same<item<C>, void>)
        return true;
    else
        return Rust::template fits<item<C>> ||
               Rust::template fits<typename ks_lane<item<C>>::ks_type>;
}

template <class Rust> struct ks_slice {
    template <class C> static constexpr bool fits = false;
};
template <class C, class Rust> constexpr bool passes = Rust::template fits<C>;
template <class C, class Rust> constexpr bool passes<C*, ks_slice<Rust>> = ks_holds<C, Rust>();

template <int Index, class C, bool Fits> __device__ constexpr bool ks_require() {
    if constexpr (Fits)
        return true;
    else
        return wrong_type<Index, C>::ks_mismatch;
}

template <int Index> __device__ constexpr bool check_from(ks_list<>, ks_list<>) { return true; }
template <int Index, class C, class... Cs, class Rust, class... Rusts>
__device__ constexpr bool check_from(ks_list<C, Cs...>, ks_list<Rust, Rusts...>) {
    return ks_require<Index, C, passes<C, Rust>>() &&
           check_from<Index + 1>(ks_list<Cs...>(), ks_list<Rusts...>());
}

template <class... C, class... Rust>
__device__ constexpr bool ks_check(ks_list<C...> c, ks_list<Rust...> rust) {
    if constexpr (sizeof...(C) == sizeof...(Rust))
        return check_from<0>(c, rust);
    else
        return wrong_count<int(sizeof...(C))>::ks_mismatch;
}

}  // namespace ks_signature
