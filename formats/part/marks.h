#pragma once

#include "formats/codec/block_reader.h"

namespace parts {

/// What the extension of a part's mark files says.
struct MarkFormat {
    /// 1: wide, without row counts. 2: wide. 3: compact, a position for each column. 4: one for each substream.
    uint8_t version = 2;
    bool compressed = false;
    bool operator==(const MarkFormat&) const = default;

    /// From a file's name or extension. Nothing if it is not a mark file.
    static std::optional<MarkFormat> of_file(std::string_view name);
    /// With its dot: ".cmrk2".
    [[nodiscard]] std::string extension() const;
    [[nodiscard]] bool is_compact() const { return version >= 3; }
    [[nodiscard]] bool has_row_counts() const { return version >= 2; }
};

/// The records of one mark file, the final mark included. Each has `slots` positions: one in the file of a wide
/// stream or a skip index, one for each column or substream in that of a compact part.
class Marks {
public:
    Marks() = default;
    /// `stored` is the whole file. Throws a damaged Error that names no file.
    Marks(std::string stored, MarkFormat format, size_t slots);

    [[nodiscard]] size_t size() const { return records_.size() / record_bytes_; }
    [[nodiscard]] size_t slots() const { return slots_; }
    [[nodiscard]] Position position(size_t mark, size_t slot = 0) const {
        const char* at = records_.data() + mark * record_bytes_ + slot * sizeof(Position);
        return {load<uint64_t>(at), load<uint64_t>(at + sizeof(uint64_t))};
    }
    /// Only where the format has row counts.
    [[nodiscard]] uint64_t rows(size_t mark) const {
        return load<uint64_t>(records_.data() + (mark + 1) * record_bytes_ - sizeof(uint64_t));
    }
    [[nodiscard]] size_t memory_bytes() const { return records_.size(); }

private:
    std::string records_;
    size_t slots_ = 1;
    size_t record_bytes_ = sizeof(Position);
};

} // namespace parts
