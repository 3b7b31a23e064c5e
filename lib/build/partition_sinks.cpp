#include "lib/build/partition_sinks.h"

#include "formats/base/quoting.h"
#include "formats/column/encodings/row_binary.h"
#include "formats/column/extremes.h"
#include "formats/part/partition_id.h"
#include "lib/rows/row_source.h"
#include "lib/schema/bounded_values.h"

#include <array>

// Must agree with ClickHouse's MergeTreePartition and IMergeTreeDataPart::MinMaxIndex.

namespace parts {
namespace {

class PartitionValueSink final : public PartSink {
public:
    PartitionValueSink(const PartRecipe& recipe, PartFiles& files)
        : recipe_(recipe), files_(files), value_(recipe.partition) {}

    [[nodiscard]] std::vector<NameAndType> columns() const override {
        return value_ ? std::vector<NameAndType>() : recipe_.table.partition_key.columns;
    }

    void add(const Block& rows, std::span<const uint32_t> /*granule_starts*/) override {
        if (value_)
            return;
        const Block first = take(rows, std::array<uint32_t, 1>{0});
        std::vector<Column> key;
        Bytes stored;
        for (const ExprPtr& element : recipe_.table.partition_key.expressions)
            write_value(key.emplace_back(*evaluate(*element, first)), 0, stored);
        if (partition_id(key) != recipe_.name.partition)
            throw Error::refused("the rows belong to partition " + partition_id(key) + ", not to " +
                                     recipe_.name.partition,
                                 "give the table's own definition with --schema and its server's --timezone");
        value_ = view(stored);
    }

    void finish() override {
        files_.add("partition.dat", value_ ? *value_ : recipe_.like.back()->read("partition.dat"));
    }

private:
    const PartRecipe& recipe_;
    PartFiles& files_;
    std::optional<std::string> value_;
};

class MinMaxSink final : public PartSink {
public:
    MinMaxSink(const PartRecipe& recipe, const BoundedValue& bounded, PartFiles& files)
        : column_(bounded.column), value_(bounded.value), files_(files), extremes_(column_.type),
          is_known_(recipe.keeps_all_rows && add_stored_ranges(recipe.origins)) {
        if (!is_known_)
            extremes_.clear();
    }

    [[nodiscard]] std::vector<NameAndType> columns() const override {
        return is_known_ ? std::vector<NameAndType>() : required_columns(*value_);
    }

    void add(const Block& rows, std::span<const uint32_t> /*granule_starts*/) override {
        if (!is_known_)
            extremes_.add(*evaluate(*value_, rows), 0, rows.rows);
    }

    void finish() override {
        Bytes stored;
        for (size_t row = 0; row < extremes_.bounds().size(); ++row)
            write_value(extremes_.bounds(), row, stored);
        if (extremes_.bounds().size() != 0)
            files_.add("minmax_" + files_.index_stem_of(escape_for_file_name(column_.name)) + ".idx", view(stored));
    }

private:
    /// False if a source with rows has no min-max file.
    bool add_stored_ranges(const Sources& sources) {
        for (const Part* source : sources) {
            if (source->rows == 0)
                continue;
            const std::optional<Column> range = source->read_min_max(column_);
            if (!range)
                return false;
            extremes_.add(*range, 0, range->size());
        }
        return true;
    }

    NameAndType column_;
    ExprPtr value_;
    PartFiles& files_;
    Extremes extremes_;
    bool is_known_;
};

} // namespace

void add_partition_sinks(const PartRecipe& recipe, PartFiles& files, Sinks& sinks) {
    if (recipe.table.partition_key.empty() || recipe.name.is_date_named())
        return;
    sinks.push_back(std::make_unique<PartitionValueSink>(recipe, files));
    for (const BoundedValue& bounded : bounded_values(recipe.table))
        sinks.push_back(std::make_unique<MinMaxSink>(recipe, bounded, files));
}

} // namespace parts
