/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A data logger. A timer interrupt reads a sensor, one task works on each full block, one logs the
 * results, and one steers a heater. The core sleeps when none has anything to do.
 */
#include "board.h"
#include "kernel.h"

enum {
    SAMPLE_HERTZ = 3200,
    BLOCK = 64,
    TAPS = 48,
    CONTROL_TICKS = 16,
    RECORD_VALUES = 24,
    RECORD_SIZE = 192,
};

static Task control_task, analysis_task, logger_task;

static int16_t blocks[2][BLOCK];
static volatile uint32_t samples_taken;

volatile int16_t last_median;
volatile uint32_t last_checksum, heater_power;
volatile char serial_port;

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
    if (index % BLOCK == BLOCK - 1)
        task_wake(&analysis_task);
    kernel_tick();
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

DISTINCT static void process_block(const int16_t *block)
{
    int16_t filtered[BLOCK];
    low_pass_filter(block, filtered);
    last_median = median(filtered);
}

static const int16_t *full_block(void)
{
    return blocks[(samples_taken / BLOCK + 1) % 2];
}

static void analyse(void)
{
    for (;;) {
        task_wait();
        process_block(full_block());
        task_wake(&logger_task);
    }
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

DISTINCT static char *format_digits(char *text, uint32_t value)
{
    if (value >= 10)
        text = format_digits(text, value / 10);
    *text = (char)('0' + value % 10);
    return text + 1;
}

DISTINCT static char *format_field(char *text, uint32_t value)
{
    text = format_digits(text, value);
    *text = ',';
    return text + 1;
}

DISTINCT static unsigned format_record(char *record, const int16_t *block)
{
    char *end = record;
    for (unsigned i = 0; i < RECORD_VALUES; i++)
        end = format_field(end, (uint16_t)block[i]);
    last_checksum = crc32(record, (unsigned)(end - record));
    return (unsigned)(format_field(end, last_checksum) - record);
}

DISTINCT static void transmit(const char *text, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        serial_port = text[i];
}

DISTINCT static void write_record(const int16_t *block)
{
    char record[RECORD_SIZE];
    transmit(record, format_record(record, block));
}

static void log_results(void)
{
    for (;;) {
        task_wait();
        write_record(full_block());
    }
}

DISTINCT static uint32_t square_root(uint32_t value)
{
    uint32_t root = 0;
    for (uint32_t bit = 1U << 15; bit; bit >>= 1) {
        if ((root | bit) * (root | bit) <= value)
            root |= bit;
    }
    return root;
}

DISTINCT static uint32_t deviation(const int16_t *block)
{
    uint32_t sum = 0;
    for (unsigned i = 0; i < BLOCK; i++)
        sum += (uint32_t)((block[i] - last_median) * (block[i] - last_median));
    return square_root(sum / BLOCK) + 1;
}

DISTINCT static void steer_heater(void)
{
    heater_power = (3 * heater_power + UINT16_MAX / deviation(full_block())) / 4;
}

static void control(void)
{
    for (;;) {
        task_sleep(CONTROL_TICKS);
        steer_heater();
    }
}

static void doze(void)
{
    wait_for_interrupt();
}

int main(void)
{
    task_start(&control_task, "control", 3, control);
    task_start(&analysis_task, "analysis", 2, analyse);
    task_start(&logger_task, "logger", 1, log_results);
    kernel_run(SAMPLE_HERTZ, doze);
}
