// A texture's memory, and its sampling. A handle is the address of a `Texture`, whose texels follow it
// row by row.

namespace ks_cpu {

// device/texture.rs writes these words.
struct Texture {
    enum Edge : unsigned { Wrap, Clamp, Mirror, Border };
    enum Kind : unsigned { Unsigned, Signed, Real };

    unsigned rank, size[3], channels, channel_bytes;
    Kind kind;
    Edge edge;
    unsigned gives_floats, is_linear, is_normalized, unused;

    // The texel that stands for index `at` of an axis, or -1 for the border.
    long long resolve(long long at, long long count) const {
        if (at >= 0 && at < count) return at;
        if (edge == Border) return -1;
        if (edge == Clamp) return at < 0 ? 0 : count - 1;
        long long period = edge == Mirror ? 2 * count : count,
                  phase = (at % period + period) % period;
        return phase < count ? phase : period - 1 - phase;
    }

    // A channel as it is stored, widened to 32 bits.
    unsigned bits(long long index) const {
        const void* texels = this + 1;
        if (channel_bytes == 4) return static_cast<const unsigned*>(texels)[index];
        if (channel_bytes == 2)
            return kind == Signed ? static_cast<const short*>(texels)[index]
                                  : static_cast<const unsigned short*>(texels)[index];
        return kind == Signed ? static_cast<const signed char*>(texels)[index]
                              : static_cast<const unsigned char*>(texels)[index];
    }

    float real(long long index) const {
        unsigned stored = bits(index);
        if (kind != Real) {
            float unit = float(int(stored)) / ((1 << (8 * channel_bytes - (kind == Signed))) - 1);
            return unit < -1 ? -1 : unit;
        }
        if (channel_bytes == 4) return __builtin_bit_cast(float, stored);
        unsigned exponent = stored >> 10 & 31, fraction = stored & 1023;
        float size = exponent == 0
                         ? fraction * 0x1p-24f
                         : __builtin_bit_cast(float, (exponent == 31 ? 255 : exponent + 112) << 23 |
                                                         fraction << 13);
        return stored >> 15 ? -size : size;
    }

    // A coordinate in 256ths of a texel, which is all that a GPU's filter knows of it.
    long long position(float coordinate, int axis) const {
        double texels =
            coordinate != coordinate ? 0 : double(coordinate) * (is_normalized ? size[axis] : 1);
        texels = texels < -0x1p40 ? -0x1p40 : texels > 0x1p40 ? 0x1p40 : texels;
        return (long long)__builtin_floor(is_linear ? (texels - 0.5) * 256 + 0.5 : texels * 256);
    }

    // The index of the first channel at one corner of the cell around `positions`, or -1.
    template <int RANK> long long corner(const long long* positions, int number) const {
        long long index = 0;
        for (int axis = RANK - 1; axis >= 0; --axis) {
            long long at = resolve((positions[axis] >> 8) + (number >> axis & 1), size[axis]);
            if (at < 0) return -1;
            index = index * size[axis] + at;
        }
        return index * channels;
    }

    template <int RANK> float filtered(const long long* positions, int channel) const {
        float sum = 0;
        for (int number = 0; number < 1 << RANK; ++number) {
            float weight = 1;
            for (int axis = 0; axis < RANK; ++axis)
                weight *=
                    (number >> axis & 1 ? positions[axis] & 255 : 256 - (positions[axis] & 255)) /
                    256.0f;
            long long index = corner<RANK>(positions, number);
            if (weight != 0 && index >= 0) sum += weight * real(index + channel);
        }
        return sum;
    }

    // What is wrong with reading it so, or null.
    const char* mistake(unsigned coordinates, unsigned wanted_channels, bool wants_floats) const {
        if (rank != coordinates) return "a texture was read with the wrong number of coordinates";
        if (channels < wanted_channels)
            return "a texture was read as a vector with more channels than it has";
        if (gives_floats == wants_floats) return nullptr;
        return wants_floats ? "a texture of integers was read as floats"
                            : "a texture of floats was read as integers";
    }

    struct Texel {
        unsigned channels[4];  // The bits of a float, or an integer.
    };

    template <int RANK> Texel sample(const float* coordinates) const {
        long long positions[RANK];
        for (int axis = 0; axis < RANK; ++axis) positions[axis] = position(coordinates[axis], axis);
        const long long nearest = is_linear ? -1 : corner<RANK>(positions, 0);
        Texel texel = {};
        for (unsigned channel = 0; channel < channels && (is_linear || nearest >= 0); ++channel)
            texel.channels[channel] =
                !gives_floats
                    ? bits(nearest + channel)
                    : __builtin_bit_cast(unsigned, is_linear ? filtered<RANK>(positions, channel)
                                                             : real(nearest + channel));
        return texel;
    }
};

}  // namespace ks_cpu
