#pragma once

#include "formats/part/part.h"

// How large a part's rows are, from its checksums, marks and block headers. No value is decompressed.

namespace parts {

/// The uncompressed size of a part's column files.
uint64_t plain_bytes(const Part& part);
double row_bytes(const Part& part);

/// The uncompressed bytes between two positions.
double plain_distance(const FileRange& data, Position from, Position to);

struct ColumnFootprint {
    double row_bytes = 0;      ///< In memory, on average.
    uint64_t reader_bytes = 0; ///< What a reader holds between two batches.
};

/// A footprint for each of `names`.
std::vector<ColumnFootprint> column_footprints(const Part& part, const std::vector<std::string>& names);

/// The granules in which some of these columns are far larger than their average.
class Bursts {
public:
    Bursts() = default;
    Bursts(const Part& part, const std::vector<std::string>& names);

    /// What to expect in rows [begin, end) on top of the average.
    [[nodiscard]] double bytes(uint64_t begin, uint64_t end) const;
    /// How many rows from `begin` stay within `bytes`, if an ordinary one takes `row_bytes`. At least one.
    [[nodiscard]] uint64_t rows_within(uint64_t begin, double bytes, double row_bytes) const;

private:
    struct Burst {
        uint64_t begin;
        uint64_t end;
        double row_bytes;
    };
    [[nodiscard]] std::span<const Burst> from(uint64_t row) const;

    std::vector<Burst> bursts_;
};

} // namespace parts
