"""FarmHash's Fingerprint64, FingerprintCat64 and SipHash-2-4 in Python's integers."""

import functools

K0, K1, K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F
MASK = 2**64 - 1


def rotate(x, bits):
    """To the right."""
    x &= MASK
    return (x >> bits | x << 64 - bits) & MASK


def shift_mix(x):
    return x & MASK ^ (x & MASK) >> 47


def mix(u, v, factor):
    return shift_mix((v ^ shift_mix((u ^ v) * factor)) * factor) * factor & MASK


def read(text, at, size=8):
    return int.from_bytes(text[at:][:size], "little")


@functools.lru_cache(1024)
def fingerprint(text):
    n, word = len(text), functools.partial(read, text)
    factor = K2 + 2 * n
    if n == 0:
        return K2
    if n < 4:
        return shift_mix((text[0] + (text[n // 2] << 8)) * K2 ^ (n + 4 * text[-1]) * K0) * K2 & MASK
    if n < 8:
        return mix(n + 8 * word(0, 4), word(-4), factor)
    if n <= 16:
        a, b = word(0) + K2, word(-8)
        return mix(rotate(b, 37) * factor + a, (rotate(a, 25) + b) * factor, factor)
    if n > 64:
        return long_fingerprint(text)
    a, b, c = word(0) * (K1 if n <= 32 else K2), word(8), word(-8) * factor
    y = rotate(a + b, 43) + rotate(c, 30) + word(-16) * K2
    z = mix(y, a + rotate(b + K2, 18) + c, factor)
    if n <= 32:
        return z
    e, f, g, h = word(16) * factor, word(24), (y + word(-32)) * factor, (z + word(-24)) * factor
    return mix(rotate(e + f, 43) + rotate(g, 30) + h, e + rotate(f + a, 18) + g, factor)


def long_fingerprint(text):
    def half(words, a, b):
        total = a + sum(words[:3])
        return (total + words[3]) & MASK, (rotate(b + a + words[0] + words[3], 21) + rotate(total, 44) + a + words[0])

    def absorb(block, x, y, z, v, w, factor, weight):
        words = [read(block, at) for at in range(0, 64, 8)]
        x = rotate(x + y + v[0] + words[1], 37) * factor ^ w[1] * weight
        y = rotate(y + v[1] + words[6], 42) * factor + v[0] * weight + words[5]
        z = rotate(z + w[0], 33) * factor
        v, w = half(words[:4], v[1] * factor & MASK, x + w[0]), half(words[4:], z + w[1] & MASK, y + words[2])
        return z & MASK, y & MASK, x & MASK, v, w

    y = 81 * K1 + 113
    state = 81 * K2 + read(text, 0), y, shift_mix(y * K2 + 113) * K2, (0, 0), (0, 0)
    for at in range(0, len(text) - 64, 64):
        state = absorb(text[at : at + 64], *state, K1, 1)
    x, y, z, v, w = state
    factor, w0 = K1 + 2 * (z & 255), w[0] + (len(text) - 1) % 64
    x, y, z, v, w = absorb(text[-64:], x, y, z, (v[0] + w0, v[1]), (v[0] + 2 * w0, w[1]), factor, 9)
    return mix(mix(v[0], w[0], factor) + shift_mix(y) * K0 + z, mix(v[1], w[1], factor) + x, factor)


def fingerprint_cat(first, second):
    factor = 0xC6A4A7935BD1E995
    return shift_mix(shift_mix((first ^ factor ^ shift_mix(second * factor) * factor) * factor) * factor)


def sip_hash(text, key):
    def run_rounds(count):
        for _ in range(count):
            for a, b, left, turn in (0, 1, 13, 32), (2, 3, 16, 0), (0, 3, 21, 0), (2, 1, 17, 32):
                v[a] = v[a] + v[b] & MASK
                v[b] = rotate(v[b], 64 - left) ^ v[a]
                v[a] = rotate(v[a], turn)

    v = [key[n % 2] & MASK ^ int.from_bytes(b"somepseudorandomlygeneratedbytes"[8 * n :][:8]) for n in range(4)]
    padded = text + bytes(7 - len(text) % 8) + bytes([len(text) % 256])
    for at in range(0, len(padded), 8):
        word = read(padded[at : at + 8], 0)
        v[3] ^= word
        run_rounds(2)
        v[0] ^= word
    v[2] ^= 255
    run_rounds(4)
    return v[0] ^ v[1] ^ v[2] ^ v[3]
