#pragma once

#include "lib/rows/row_room.h"
#include "lib/table/changes/pending_changes.h"

namespace parts {

/// One column of a part as the table's current definition sees it. Where the part has it in the table's type, this
/// is the stored column, read without a copy. Otherwise it is cast, computed from its default, filled to the length
/// of its Nested siblings, or, for a hidden column, derived from the part's name and the row's position.
/// Pending changes are applied, and deleted rows are included. One thread uses a cursor.
class ColumnCursor {
public:
    /// `part` and `table` outlive the cursor. Without a table, the part's own columns and the hidden ones exist.
    /// Throws a usage Error for any other name.
    static std::unique_ptr<ColumnCursor> open(const Part& part, const TableDefinition* table, const std::string& name);
    virtual ~ColumnCursor() = default;

    [[nodiscard]] const TypePtr& type() const { return type_; }
    /// Appends the next `rows` rows to a column of `type()`.
    virtual void read(size_t rows, Column& out) = 0;
    /// As for ColumnReader, where the stored rows need no change.
    virtual std::optional<FlatStreams> flat_streams() { return std::nullopt; }
    /// Continues at the first row of a granule.
    virtual void seek(size_t granule) = 0;
    /// After the last row: throws if a stream holds more, or if a file read whole has the wrong hash.
    virtual void verify_end() = 0;

protected:
    explicit ColumnCursor(TypePtr type) : type_(std::move(type)) {}

private:
    TypePtr type_;
};

enum class DeletedRows : uint8_t { keep, drop };

/// Several columns of a part, batch by batch.
class PartRows {
public:
    PartRows(const Part& part, const TableDefinition* table, const std::vector<std::string>& names,
             DeletedRows deleted = DeletedRows::keep);

    [[nodiscard]] const std::vector<NameAndType>& columns() const { return columns_; }
    /// The stored rows that lie before the next read, and after it.
    [[nodiscard]] uint64_t position() const { return position_; }
    [[nodiscard]] uint64_t rows_left() const;

    /// The next `rows` stored rows, or as many as are left, less the dropped ones: an empty block is not the end.
    Block read(size_t rows);
    void seek(size_t granule);
    void verify_end();

private:
    const Part& part_;
    std::vector<NameAndType> columns_;
    std::vector<std::unique_ptr<ColumnCursor>> cursors_;
    std::vector<RowRoom> room_;
    std::unique_ptr<ColumnCursor> row_exists_;
    uint64_t position_ = 0;
};

std::vector<std::string> names_of(const std::vector<NameAndType>& columns);
/// The rows of `block` whose byte in `keep` is not zero.
Block filter_rows(const Block& block, std::span<const uint8_t> keep);

} // namespace parts
