/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A data logger: a timer interrupt reads a sensor, and the main loop works on each full block. */
#include "board.h"

enum {
    SAMPLE_HERTZ = 4000,
    BLOCK = 64,
    TAPS = 48,
};

static int16_t blocks[2][BLOCK];
static volatile uint32_t samples_taken;

volatile int16_t last_median;
volatile uint32_t last_checksum;

DISTINCT static int16_t read_sensor(void)
{
    static uint32_t noise = 1;
    noise = noise * 1664525 + 1013904223;
    return (int16_t)(noise >> 20);
}

void systick_handler(void)
{
    uint32_t index = samples_taken++;
    blocks[index / BLOCK % 2][index % BLOCK] = read_sensor();
}

DISTINCT static void low_pass_filter(const int16_t *input, int16_t *output)
{
    for (unsigned i = 0; i < BLOCK; i++) {
        int32_t sum = 0;
        for (unsigned tap = 0; tap < TAPS; tap++)
            sum += input[(i - tap) % BLOCK] * (int32_t)(TAPS - tap);
        output[i] = (int16_t)(sum / (TAPS * (TAPS + 1) / 2));
    }
}

DISTINCT static void bubble_sort(int16_t *values, unsigned count)
{
    for (unsigned pass = 1; pass < count; pass++) {
        for (unsigned i = 0; i < count - pass; i++) {
            int16_t left = values[i], right = values[i + 1];
            if (left > right) {
                values[i] = right;
                values[i + 1] = left;
            }
        }
    }
}

DISTINCT static int16_t median(int16_t *values)
{
    bubble_sort(values, BLOCK);
    return values[BLOCK / 2];
}

DISTINCT static uint32_t crc32(const void *data, unsigned size)
{
    const uint8_t *bytes = data;
    uint32_t crc = UINT32_MAX;
    for (unsigned i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (unsigned bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
    }
    return ~crc;
}

DISTINCT static void process_block(const int16_t *block)
{
    int16_t filtered[BLOCK];
    low_pass_filter(block, filtered);
    last_checksum = crc32(filtered, sizeof filtered);
    last_median = median(filtered);
}

DISTINCT static void wait_for_block(uint32_t number)
{
    while (samples_taken / BLOCK == number)
        wait_for_interrupt();
}

int main(void)
{
    systick_start(SAMPLE_HERTZ);
    for (;;) {
        uint32_t number = samples_taken / BLOCK;
        wait_for_block(number);
        process_block(blocks[number % 2]);
    }
}
