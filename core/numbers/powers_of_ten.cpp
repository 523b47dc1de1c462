/* Cut, while compiling, from Dragonbox's table of 128-bit significands. */
#include "core/numbers/powers_of_ten.h"

#include <dragonbox-1.1.3/dragonbox/dragonbox.h>

namespace {

constexpr double times_power_of_two(double value, int exponent) {
    for (; exponent > 0; exponent--) value *= 2;
    for (; exponent < 0; exponent++) value /= 2;
    return value;
}

constexpr PowersOfTen tabulate() {
    PowersOfTen table = {};
    for (int power = -LARGEST_POWER_OF_TEN; power <= LARGEST_POWER_OF_TEN; power++) {
        auto bits = jkj::dragonbox::policy::cache::full.get_cache<jkj::dragonbox::ieee754_binary64>(power);
        double unit = times_power_of_two(1, jkj::dragonbox::detail::log::floor_log2_pow10(power) - 52);
        table.from_smallest[power + LARGEST_POWER_OF_TEN] = {static_cast<double>(bits.high() >> 11) * unit,
                                                             static_cast<double>(bits.high() << 53 | bits.low() >> 11) *
                                                                 0x1p-64 * unit};
    }
    return table;
}

} // namespace

extern "C" constexpr PowersOfTen powers_of_ten = tabulate();
