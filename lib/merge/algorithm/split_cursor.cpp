#include "lib/merge/algorithm/split_cursor.h"

#include "formats/column/dynamic/split_column.h"
#include "formats/part/column_reader.h"
#include "formats/part/part.h"

namespace parts {
namespace {

/// `Source` is a ColumnReader, which fills split columns itself, or a ColumnCursor, which gives rows.
template <class Source>
class SplitCursor final : public ColumnCursor {
public:
    SplitCursor(TypePtr split, std::unique_ptr<Source> source)
        : ColumnCursor(std::move(split)), source_(std::move(source)) {}

    void read(size_t rows, Column& out) override {
        if constexpr (std::is_same_v<Source, ColumnReader>) {
            source_->read(rows, out);
        } else {
            Column values(source_->type());
            source_->read(rows, values);
            append_as_split(values, 0, rows, out);
        }
    }
    void seek(size_t granule) override { source_->seek(granule); }
    void verify_end() override { source_->verify_end(); }

private:
    std::unique_ptr<Source> source_;
};

} // namespace

std::unique_ptr<ColumnCursor> open_split_cursor(const Part& part, const TableDefinition& table, const std::string& name,
                                                TypePtr split) {
    const std::optional<size_t> stored = part.columns->find(name);
    if (stored && !part.pending && (*part.columns)[*stored].type->name == split->name)
        return std::make_unique<SplitCursor<ColumnReader>>(std::move(split), ColumnReader::open(part, *stored));
    return std::make_unique<SplitCursor<ColumnCursor>>(std::move(split), ColumnCursor::open(part, &table, name));
}

} // namespace parts
