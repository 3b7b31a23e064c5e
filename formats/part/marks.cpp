#include "formats/part/marks.h"

#include <algorithm>

namespace parts {

std::optional<MarkFormat> MarkFormat::of_file(std::string_view name) {
    const size_t dot = name.rfind('.');
    if (dot == std::string_view::npos)
        return std::nullopt;
    name.remove_prefix(dot + 1);
    const bool compressed = name.starts_with('c');
    name.remove_prefix(compressed ? 1 : 0);
    if (name == "mrk")
        return MarkFormat{1, compressed};
    if (name == "mrk2" || name == "mrk3" || name == "mrk4")
        return MarkFormat{static_cast<uint8_t>(name.back() - '0'), compressed};
    return std::nullopt;
}

std::string MarkFormat::extension() const {
    return (compressed ? ".cmrk" : ".mrk") + (version == 1 ? std::string() : std::to_string(version));
}

Marks::Marks(std::string stored, MarkFormat format, size_t slots)
    : records_(format.compressed ? decompress_all(stored) : std::move(stored)), slots_(slots),
      record_bytes_(std::max<size_t>(slots * sizeof(Position) + (format.has_row_counts() ? sizeof(uint64_t) : 0), 1)) {
    if (records_.size() % record_bytes_ != 0)
        throw Error::damaged("its " + std::to_string(records_.size()) + " bytes are not a whole number of marks of " +
                             std::to_string(record_bytes_) + " bytes");
}

} // namespace parts
