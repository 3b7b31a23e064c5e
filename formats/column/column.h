#pragma once

#include "formats/base/buffer.h"
#include "formats/column/types/type.h"

namespace parts {

/// A batch of values of one type, as a tree of flat buffers.
///
/// | layout     | data                     | offsets  | children                                        |
/// |------------|--------------------------|----------|-------------------------------------------------|
/// | fixed      | `width` bytes a row      |          |                                                 |
/// | bytes      | all rows' bytes          | rows + 1 |                                                 |
/// | nullable   | a byte a row, 1 for NULL |          | the values, one for every row                   |
/// | array      |                          | rows + 1 | the items; of a Map, one Tuple(keys, values)    |
/// | tuple      |                          |          | the elements                                    |
/// | dictionary | a uint32_t index a row   |          | the keys, which may repeat and may go unused    |
///
/// Offsets start with 0. Besides String, the bytes layout holds AggregateFunction, Variant, Dynamic and JSON, each row
/// in its RowBinary form. Nothing and the empty Tuple are fixed, of one byte.
struct Column {
    TypePtr type;
    Bytes data;
    Buffer<uint64_t> offsets;
    std::vector<Column> children;

    Column() = default;
    /// An empty column.
    explicit Column(TypePtr column_type);

    [[nodiscard]] size_t size() const;
    /// Removes all rows and keeps the memory.
    void clear();

    /// `data` as values of a fixed type, as a null map (uint8_t) or as dictionary indexes (uint32_t).
    template <class T>
    [[nodiscard]] std::span<const T> values() const {
        return {reinterpret_cast<const T*>(data.data()), data.size() / sizeof(T)};
    }
    /// Adds `count` uninitialized items to `data`.
    template <class T>
    std::span<T> extend(size_t count) {
        return {reinterpret_cast<T*>(data.extend(count * sizeof(T))), count};
    }
    /// One row of a fixed or a bytes layout.
    [[nodiscard]] std::string_view bytes_at(size_t row) const {
        if (type->layout == Layout::fixed)
            return {data.data() + row * type->width, type->width};
        return {data.data() + offsets[row], offsets[row + 1] - offsets[row]};
    }
    /// The bounds of rows [begin, end) of a bytes or an array layout.
    [[nodiscard]] std::span<const uint64_t> offsets_of(size_t begin, size_t end) const {
        return {offsets.data() + begin, end - begin + 1};
    }
    /// Adds a row to a bytes layout.
    void push_bytes(std::string_view bytes) {
        put_bytes(data, bytes);
        offsets.push_back(data.size());
    }

    /// Appends rows [begin, end) of another column of the same type.
    void append(const Column& from, size_t begin, size_t end);
    void append(const Column& from) { append(from, 0, from.size()); }
    /// Appends the given rows of another column of the same type. Rows may repeat.
    void append_rows(const Column& from, std::span<const uint32_t> rows);
    /// Appends the type's default: zero, empty, NULL, an Enum's lowest value, an empty aggregate state.
    void append_defaults(size_t count);
};

/// Appends to a dictionary layout the rows `keys[indexes[i]]`.
void append_keys(Column& out, const Column& keys, std::span<const uint32_t> indexes);

Column take(const Column& from, std::span<const uint32_t> rows);
Column slice(const Column& from, size_t begin, size_t end);
/// One row of `from`, `count` times.
Column repeat(const Column& from, size_t row, size_t count);

/// The same values with LowCardinality removed at every depth.
Column without_low_cardinality(const Column& column);
/// The reverse: `plain` as `type`, which differs from its own only by LowCardinality and by aliases.
Column with_type(Column plain, const TypePtr& type);

/// The bytes that ClickHouse counts for these rows when it sizes granules.
uint64_t byte_size(const Column& column);
/// The bytes that these rows take here.
uint64_t memory_size(const Column& column);

/// Negative, zero or positive, in the ascending order of a sorting key: NaN after numbers, NULL last.
/// The two columns have the same type.
int compare_rows(const Column& a, size_t row_a, const Column& b, size_t row_b);

/// Named columns of equal length. Columns are shared and never changed once they are in a block.
struct Block {
    size_t rows = 0;
    std::vector<std::string> names;
    std::vector<std::shared_ptr<const Column>> columns;

    void add(std::string name, std::shared_ptr<const Column> column);
    void add(std::string name, Column column);
    /// Null if the block has no such column.
    [[nodiscard]] std::shared_ptr<const Column> find(std::string_view name) const;
};

/// The `byte_size` of all its columns.
uint64_t byte_size(const Block& block);

using ColumnPtr = std::shared_ptr<const Column>;

struct NameAndType {
    std::string name;
    TypePtr type;
};

} // namespace parts
