/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Variables of every kind that can be watched, each with a value of its own. */
enum Mode {
    REVERSE = -1,
    STOPPED,
    FORWARD
};
enum class Level : unsigned char {
    LOW = 1,
    HIGH = 200
};

struct Device {
    int id;
};

struct Motor : Device {
    short current[3];
    unsigned enabled : 1;
    int trim : 5;
    unsigned steps : 17;
    Mode mode : 2;
    union {
        unsigned word;
        float ratio;
    };
    Motor *next;
    static int count;
};

template <class T> struct Atomic {
    struct {
        T value;
    } cell;
};

volatile unsigned frames = 4000000000;
signed char offset = -3;
long long uptime = -5000000000;
bool ready = true;
double gain = 0.1;
Level level = Level::HIGH;
unsigned short grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
Atomic<int> pending = {{7}};
Motor motor = {{8}, {10, -20, 30}, 1, -9, 100000, REVERSE, {0x3fc00000}, nullptr};
int Motor::count = 11;

namespace radio
{
int errors = 12;
}

namespace uart
{
int errors = 13;
}

extern "C" int main()
{
    static volatile int calls = 14;
    return calls++;
}
