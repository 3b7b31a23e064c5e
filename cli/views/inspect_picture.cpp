#include "cli/views/inspect_picture.h"

#include "cli/views/terminal.h"

#include <algorithm>
#include <cmath>

namespace parts::cli {
namespace {

struct LevelShade {
    uint32_t least_level;
    const char* block;
    const char* label;
};
constexpr LevelShade level_shades[] = {{0, "░", "level 0"}, {1, "▒", "1-2"}, {3, "▓", "3-5"}, {6, "█", "6+"}};

const char* shade_of_level(uint32_t level) {
    return std::prev(std::ranges::upper_bound(level_shades, level, {}, &LevelShade::least_level))->block;
}

} // namespace

std::string partition_picture(const PartitionOverview& partition, uint64_t most_bytes, size_t cells) {
    // A gap parts a part from the next where it can spare a cell.
    constexpr long least_cells_with_gap = 2;
    const auto bytes = static_cast<double>(std::max<uint64_t>(partition.totals.bytes, 1));
    const double width = std::max(
        1.0, std::round(static_cast<double>(cells) * bytes / std::max(bytes, static_cast<double>(most_bytes))));
    std::string picture;
    uint64_t bytes_so_far = 0;
    long drawn = 0;
    for (const ListedPart* listed : partition.parts) {
        bytes_so_far += listed->seen.bytes;
        const long end = std::lround(width * static_cast<double>(bytes_so_far) / bytes);
        const bool has_gap = end - drawn >= least_cells_with_gap && end < std::lround(width);
        for (; drawn < end; ++drawn)
            picture += has_gap && drawn + 1 == end ? " " : shade_of_level(listed->found.place.name.level);
    }
    return styled(picture, Style::cyan);
}

std::string partition_picture_legend() {
    std::string legend = styled("parts by size:", Style::dim);
    for (const LevelShade& shade : level_shades)
        legend += "  " + styled(shade.block, Style::cyan) + ' ' + styled(shade.label, Style::dim);
    return legend;
}

} // namespace parts::cli
