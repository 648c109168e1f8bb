#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Figures as people read them: about three significant digits, and a unit.

namespace fusescope {

/// "0.00312", "31.2", "1,204", "2.5e-07"
std::string formatNumber(double value);
/// "50,000"
std::string formatInteger(std::int64_t value);
/// "512", "23.5 K", "25.6 M", "4.09 G"
std::string formatCount(double count);
/// "512 B", "6.13 MiB"
std::string formatBytes(double bytes);
/// "48.0 µs", "11.2 ms", "1.25 s"
std::string formatMilliseconds(double milliseconds);
/// "31%", "4.2%" and "<0.1%", for 0.31, 0.042 and 0.0001
std::string formatPercent(double fraction);
/// "1 node", "2,500 nodes"
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace fusescope
