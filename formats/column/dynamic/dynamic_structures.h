#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

// How a new part lays out Variant, Dynamic, JSON and bucketed Maps: by what its sources hold and its table asks for.

namespace parts {

/// How JSON stores the paths that have no streams of their own. The numbers are those on disk.
enum class SharedKind : uint8_t {
    map = 0,
    bucketed = 1, ///< One map for each bucket of paths.
    advanced = 2, ///< Each path by itself within its bucket, and a copy of all rows.
};

/// Versions 1, 2 and 3 of Dynamic and of JSON, as the settings count them.
enum class Generation : uint8_t { v1, v2, v3 };

/// The forms that hold for a whole part. Nothing stands for one that is not known.
struct DynamicForms {
    std::optional<bool> variant_pieces; ///< Discriminators come in pieces, and equal ones are stored once.
    std::optional<Generation> dynamic;
    std::optional<Generation> json;
    std::optional<SharedKind> shared_kind; ///< That of merged parts.
    std::optional<uint64_t> wide_buckets;  ///< Of shared JSON data.
    std::optional<uint64_t> compact_buckets;
    std::optional<SharedKind> inserted_shared_kind;
    std::optional<bool> map_order; ///< A Map of several buckets records the order of its entries.
};

struct MapSizes {
    uint64_t maps = 0;
    uint64_t entries = 0;

    [[nodiscard]] double mean() const {
        return maps == 0 ? 0 : static_cast<double>(entries) / static_cast<double>(maps);
    }
};

/// What a table states.
struct DynamicSettings {
    DynamicForms forms;
    uint64_t max_subcolumns = UINT64_MAX; ///< Caps the paths of each JSON, and the types of each Dynamic.

    /// A Map whose mean size is at least `min_map_size` gets `map_factor` * size ^ `map_power` buckets.
    uint64_t max_map_buckets = 1;
    uint64_t min_map_size = 0;
    double map_factor = 1;
    double map_power = 1;

    [[nodiscard]] uint64_t map_buckets(MapSizes sizes) const;
};

/// By type name or JSON path. These are the sources' statistics, which are estimates.
using RowCounts = std::map<std::string, uint64_t>;

/// The most used names, which get streams of their own, and the most used of the rest.
struct ChosenNames {
    RowCounts own;
    RowCounts shared;
};

/// What the sources of a merge hold, by `StreamPath::place`. Readers add to it, and a writer chooses its forms, its
/// members and its paths from it. Threads may share it.
class DynamicStructures {
public:
    void add_forms(const DynamicForms& found);
    void add_counts(const std::string& place, const RowCounts& found);
    void add_maps(const std::string& place, MapSizes found);

    /// The newest of each.
    [[nodiscard]] DynamicForms forms() const;
    /// Empty if no source has the place. A writer then keeps every value with the shared ones.
    [[nodiscard]] ChosenNames choose(const std::string& place, size_t own_limit, size_t shared_limit) const;
    [[nodiscard]] MapSizes maps(const std::string& place) const;

private:
    mutable std::mutex mutex_;
    DynamicForms forms_;
    std::map<std::string, RowCounts> counts_;
    std::map<std::string, MapSizes> maps_;
};

/// The forms of a new part: what is stated, else what the sources show, else what goes with their other forms.
struct WrittenForms {
    WrittenForms(const DynamicForms& stated, const DynamicForms& shown, bool compact);

    Generation json;
    Generation dynamic;
    bool variant_pieces;
    SharedKind shared_kind;
    uint64_t shared_buckets;
    std::optional<bool> map_order;
};

} // namespace parts
