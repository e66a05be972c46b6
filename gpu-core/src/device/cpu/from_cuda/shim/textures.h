// The functions that read texture objects.

typedef unsigned long long cudaTextureObject_t;

namespace ks_cpu {

template <class T> auto channel_of(T* value, int) -> decltype(value->x);
template <class T> T channel_of(T*, long);

template <class T, int RANK>
T sample(cudaTextureObject_t handle, const float (&coordinates)[RANK]) {
    using Channel = decltype(channel_of(static_cast<T*>(nullptr), 0));
    constexpr unsigned CHANNELS = sizeof(T) / sizeof(Channel);
    constexpr bool WANTS_FLOATS = Channel(0.5) != 0;
    static_assert(sizeof(Channel) <= 4 && CHANNELS != 3,
                  "a texture gives 1, 2 or 4 floats or integers of at most 32 bits");

    const Texture& texture = *reinterpret_cast<const Texture*>(handle);
    if (const char* mistake = texture.mistake(RANK, CHANNELS, WANTS_FLOATS)) fail(mistake);
    const Texture::Texel texel = texture.sample<RANK>(coordinates);
    Channel result[CHANNELS];
    for (unsigned channel = 0; channel < CHANNELS; ++channel)
        result[channel] = WANTS_FLOATS ? Channel(__builtin_bit_cast(float, texel.channels[channel]))
                                       : Channel(texel.channels[channel]);
    return __builtin_bit_cast(T, result);
}

}  // namespace ks_cpu

template <class T> T tex1D(cudaTextureObject_t texture, float x) {
    return ks_cpu::sample<T, 1>(texture, {x});
}
template <class T> T tex2D(cudaTextureObject_t texture, float x, float y) {
    return ks_cpu::sample<T, 2>(texture, {x, y});
}
template <class T> T tex3D(cudaTextureObject_t texture, float x, float y, float z) {
    return ks_cpu::sample<T, 3>(texture, {x, y, z});
}
template <class T> void tex1D(T* to, cudaTextureObject_t texture, float x) {
    *to = tex1D<T>(texture, x);
}
template <class T> void tex2D(T* to, cudaTextureObject_t texture, float x, float y) {
    *to = tex2D<T>(texture, x, y);
}
template <class T> void tex3D(T* to, cudaTextureObject_t texture, float x, float y, float z) {
    *to = tex3D<T>(texture, x, y, z);
}
