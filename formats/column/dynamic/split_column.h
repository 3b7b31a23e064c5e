#pragma once

#include "formats/base/byte_reader.h"
#include "formats/column/distinct_keys.h"

#include <array>

// Everywhere else, a row of Variant, Dynamic or JSON is a string of bytes. Between the streams of a merge's sources and
// those of its result, such a column is *split*: it has the tuple layout, with a child for each member or path that
// has streams in the result. A split type keeps the name and the id of the declared one.
// Split columns can be read, written, appended, gathered and measured, and nothing else.

namespace parts {

constexpr uint8_t null_discriminator = 255;

/// A split Variant or Dynamic. The first child has each row's discriminator. The others are the members, sorted by
/// name, and hold only their own rows.
struct SplitVariant : Type {
    /// For a Dynamic, the binary type of each member; empty for the `shared` one.
    std::vector<std::string> encodings;
    /// The member of a Dynamic that holds the values of all other types, each after its binary type.
    uint8_t shared = null_discriminator;

    /// `members` are split themselves.
    SplitVariant(const Type& declared, const std::vector<TypePtr>& members);
    [[nodiscard]] size_t member_count() const { return children.size() - 1; }
    [[nodiscard]] std::optional<uint8_t> find_member(const std::string& member_name) const;
};

/// A split JSON. The first child is the shared data, of `shared_data_type`. The others are paths, the typed ones first.
struct SplitJson : Type {
    /// What `place_of` gives for a path that is no child.
    static constexpr uint32_t in_shared_data = 0;
    static constexpr uint32_t in_other_group = UINT32_MAX;

    TypePtr declared;
    size_t first_dynamic = 1; ///< The first child that is no typed path.
    bool has_shared_data;     ///< Otherwise its arrays stay empty.

    SplitJson(TypePtr declared_type, bool with_shared_data);
    /// `split` is null for a path that another PathGroup has.
    void add_path(const std::string& path, TypePtr split);
    /// The child that holds a path.
    [[nodiscard]] uint32_t place_of(std::string_view path) const;

private:
    DistinctKeys paths_;
    std::vector<uint32_t> places_;
};

/// For each row, its paths in ascending order, and their values as Dynamic in RowBinary form.
const TypePtr& shared_data_type();

inline bool is_split_variant(const Type& type) {
    return type.layout == Layout::tuple && (type.id == TypeId::Variant || type.id == TypeId::Dynamic);
}
inline const SplitVariant& as_split_variant(const Type& type) {
    return static_cast<const SplitVariant&>(type);
}
inline const SplitJson& as_split_json(const Type& type) {
    return static_cast<const SplitJson&>(type);
}

/// How many rows each of the first `members` has. The other items are not set.
using MemberCounts = std::array<size_t, null_discriminator + 1>;
void count_members(std::string_view discriminators, size_t members, MemberCounts& counts);
size_t count_discriminator(std::string_view discriminators, uint8_t wanted);

/// `Column::append`, `append_rows` and `append_defaults` for a split Variant or Dynamic.
void append_split_variant(const Column& from, size_t begin, size_t end, Column& out);
void gather_split_variant(const Column& from, std::span<const uint32_t> rows, Column& out);
void append_null_variants(size_t count, Column& out);

/// `read_value` for the three split types, from a reader of memory. A row does not touch the paths that it lacks, so
/// `fill_absent_paths` must follow the last one.
void read_split_value(ByteReader& in, Column& out);
/// Makes a Dynamic in RowBinary form row `row` of a split one, after NULLs for the rows in between.
void set_split_dynamic(size_t row, std::string_view value, Column& out);
void fill_absent_paths(Column& column);
/// Appends rows of the declared type to a column of a split one.
void append_as_split(const Column& from, size_t begin, size_t end, Column& out);

} // namespace parts
