// bfloat16, float16 and float8 e4m3 (largest value 448), kept as their bits. Conversions round to nearest
// even.
#ifndef NARROW_FN
#define NARROW_FN static inline
#endif

NARROW_FN float bits_to_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

NARROW_FN uint32_t float_to_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

NARROW_FN float bf16_to_float(uint16_t bits) {
    return bits_to_float((uint32_t)bits << 16);
}

NARROW_FN uint16_t float_to_bf16(float value) {
    uint32_t bits = float_to_bits(value);
    return (uint16_t)((bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

NARROW_FN float round_to_bf16(float value) {
    return bf16_to_float(float_to_bf16(value));
}

NARROW_FN float f16_to_float(uint16_t bits) {
    uint32_t magnitude = bits & 0x7fffU, small = float_to_bits((float)magnitude * 0x1p-24f);
    uint32_t wide = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
    return bits_to_float((magnitude < 0x400 ? small : wide) | (bits & 0x8000U) << 16);
}

NARROW_FN uint16_t float_to_f16(float value) {
    uint32_t sign = float_to_bits(value) >> 16 & 0x8000, bits = float_to_bits(value) & 0x7fffffff;
    if (bits >= 0x47800000)
        return (uint16_t)(sign | (bits > 0x7f800000 ? 0x7e00 : 0x7c00));
    if (bits < 0x38800000) // under 2^-14, where the steps are 2^-24: the spacing of floats at 0.5
        return (uint16_t)(sign | (float_to_bits(bits_to_float(bits) + 0.5f) & 0x7ff));
    return (uint16_t)(sign | (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13);
}

NARROW_FN float e4m3_to_float(uint8_t bits) {
    uint32_t magnitude = bits & 0x7fU;
    uint32_t normal = (magnitude << 20) + (120U << 23), small = float_to_bits((float)magnitude * 0x1p-9f);
    return bits_to_float((magnitude == 0x7f ? 0x7fc00000
                          : magnitude < 8   ? small
                                            : normal) |
                         (bits & 0x80U) << 24);
}

// Values beyond 448 become 448.
NARROW_FN uint8_t float_to_e4m3(float value) {
    uint32_t sign = float_to_bits(value) >> 24 & 0x80, bits = float_to_bits(value) & 0x7fffffff;
    if (bits >= 0x43e00000)
        return (uint8_t)(sign | (bits > 0x7f800000 ? 0x7f : 0x7e));
    if (bits < 0x3c800000) // under 2^-6, where the steps are 2^-9: the spacing of floats at 2^14
        return (uint8_t)(sign | (float_to_bits(bits_to_float(bits) + 0x1p14f) & 0xf));
    return (uint8_t)(sign | (bits - (120U << 23) + 0x7ffff + (bits >> 20 & 1)) >> 20);
}
