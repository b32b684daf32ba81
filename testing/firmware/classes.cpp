/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Functions whose names only make sense whole. */
#define DISTINCT __attribute__((noinline))

volatile int sink;

namespace motor
{
template <typename Number, int Order> struct Filter {
    DISTINCT static void step(Number input)
    {
        sink = sink * Order + input;
    }
};

struct Pid {
    DISTINCT static void run(int input)
    {
        sink = sink + input;
    }
    DISTINCT static void run(const volatile int *input)
    {
        sink = clamp(*input);
    }
    __attribute__((always_inline)) static int clamp(int input)
    {
        sink = input * 9;
        return sink / 7;
    }
};
} // namespace motor

namespace
{
DISTINCT void hidden(int input)
{
    sink = sink ^ input;
}
} // namespace

int main()
{
    for (;;) {
        motor::Filter<short, 3>::step(sink);
        motor::Pid::run(sink);
        motor::Pid::run(&sink);
        hidden(sink);
    }
}
