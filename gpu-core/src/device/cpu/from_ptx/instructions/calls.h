// The functions that a GPU's driver gives to kernels. Each is passed its result first, if it has one.

extern "C" {
int snprintf(char*, __SIZE_TYPE__, const char*, ...);
void* malloc(__SIZE_TYPE__);
void free(void*);
}

namespace ks_cpu::ptx {

template <class T> static KS_INLINE T& passed_as(void* place) { return *static_cast<T*>(place); }

static void call_malloc(Thread& t, void* const* passed) {
    passed_as<void*>(passed[0]) =
        (IS_CHECKED ? t.events().allocate : malloc)(passed_as<size_t>(passed[1]));
}

static void call_free(Thread& t, void* const* passed) {
    (IS_CHECKED ? t.events().free : free)(passed_as<void*>(passed[0]));
}

static void call_assertfail(Thread& t, void* const* passed) {
    char what[400];
    snprintf(what, sizeof what, "assertion `%s` failed", passed_as<const char*>(passed[0]));
    t.fail(what);
}

static void print(Thread& t, const char* format, ...) {
    __builtin_va_list arguments;
    __builtin_va_start(arguments, format);
    t.block->print(format, arguments);
    __builtin_va_end(arguments);
}

// The arguments lie in a buffer, each aligned to its size. A line goes out in one piece.
static void call_vprintf(Thread& t, void* const* passed) {
    const char* format = passed_as<const char*>(passed[1]);
    u64 next = passed_as<u64>(passed[2]);
    int& count = passed_as<int>(passed[0]) = 0;
    auto take = [&](auto type) {
        next = (next + 2 * sizeof type - 1) / sizeof type * sizeof type, count++;
        return *reinterpret_cast<decltype(type)*>(next - sizeof type);
    };
    char text[8192], field[64];
    size_t length = 0;
    auto append = [&](auto value) {
        const size_t added = snprintf(text + length, sizeof text - length, field, value);
        if (added < sizeof text - length) return void(length += added);
        text[length] = 0, length = 0;
        print(t, "%s", text), print(t, field, value);
    };
    while (format && *format) {
        size_t size = 0;
        const bool is_field = (field[size++] = *format++) == '%';
        bool is_long = false;
        while (is_field && *format && size < 32 &&
               __builtin_strchr("-+ #0123456789.*hlzjt", *format)) {
            is_long |= __builtin_strchr("lzjt", *format) != nullptr;
            size += *format == '*' ? snprintf(field + size, 16, "%d", take(0))
                                   : (field[size] = *format, 1);
            format++;
        }
        const char kind = is_field && *format ? field[size++] = *format++ : 0;
        field[size] = 0;
        if (!is_field || kind == '%')
            append(0);
        else if (!kind || kind == 'n')
            continue;
        else if (__builtin_strchr("aAeEfFgG", kind))
            append(take(0.0));
        else if (is_long || kind == 's' || kind == 'p')
            append(take(0ull));
        else
            append(take(0));
    }
    text[length] = 0;
    print(t, "%s", text);
}

}  // namespace ks_cpu::ptx
