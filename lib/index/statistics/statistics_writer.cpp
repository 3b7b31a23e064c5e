#include "lib/index/statistics/statistics_writer.h"

#include "formats/base/quoting.h"
#include "formats/part/part_writer.h"
#include "lib/index/statistics/field.h"
#include "lib/index/statistics/stored_statistics.h"
#include "lib/rows/part_batches.h"

#include <algorithm>
#include <mutex>

namespace parts {
namespace {

/// Gathers the statistics of all columns, and writes their file when the last have come. Threads may share it.
class StatisticsFile {
public:
    StatisticsFile(PartFiles& files, size_t columns) : files_(files), awaited_(columns) {}

    void add(const std::string& column, ColumnSummary& summary) {
        const std::lock_guard lock(mutex_);
        if (summary.rows() != 0)
            summary.write(members_[column]);
        if (--awaited_ == 0 && !members_.empty())
            files_.add(statistics_file, pack_statistics(members_, CodecChain::parse("LZ4")));
    }

private:
    PartFiles& files_;
    std::mutex mutex_;
    size_t awaited_;
    std::map<std::string, Bytes> members_;
};

/// Writes the statistics of one column. Where the sources have stored those of most rows, only the other sources are
/// read. Elsewhere the windows serve.
class StatisticsWriter final : public DerivedWriter {
public:
    StatisticsWriter(const TableDefinition& table, const std::string& name, const SummaryShape& shape,
                     std::shared_ptr<StatisticsFile> file)
        : table_(table), column_{{name, shape.type}}, shape_(shape), total_(shape_), from_stored_(shape_),
          file_(std::move(file)) {}

    /// Is called for each source if the part has exactly their rows. `stored` is null if it cannot serve.
    void add_source(const Part& source, const StoredStatistics* stored) {
        if (const auto summary = stored_summary(source, stored); summary && summary->rows() == source.rows) {
            from_stored_.absorb(*summary);
        } else {
            unsummed_.push_back(&source);
            unsummed_rows_ += source.rows;
        }
    }

    [[nodiscard]] const std::vector<NameAndType>& columns() const override { return uses_stored() ? none_ : column_; }
    [[nodiscard]] bool is_quick() const override { return shape_.sketches.empty() || uses_stored(); }
    [[nodiscard]] bool ignores_order() const override { return shape_.sketches.empty(); }

    Commit prepare(const Block& window, const WindowPlace& /*place*/) override {
        return [this, summary = std::make_shared<ColumnSummary>(shape_, *window.find(name()))] {
            total_.absorb(*summary);
        };
    }

    std::optional<std::string> finish() override {
        const bool has_stored = uses_stored();
        if (has_stored)
            for (const Part* source : unsummed_)
                read_source(*source);
        file_->add(name(), has_stored ? from_stored_ : total_);
        return std::nullopt;
    }

private:
    [[nodiscard]] const std::string& name() const { return column_.front().name; }
    [[nodiscard]] bool uses_stored() const { return from_stored_.rows() > unsummed_rows_; }

    [[nodiscard]] std::optional<ColumnSummary> stored_summary(const Part& source,
                                                              const StoredStatistics* stored) const {
        if (stored == nullptr || !source.columns->find(name()))
            return std::nullopt;
        return unless_refused([&] { return stored->summary(name(), shape_); }).value_or(std::nullopt);
    }

    void read_source(const Part& source) {
        PartBatches rows(source, &table_, {name()});
        while (const std::optional<Block> block = rows.next())
            from_stored_.absorb({shape_, *block->columns.front()});
    }

    const TableDefinition& table_;
    std::vector<NameAndType> column_, none_;
    SummaryShape shape_;
    ColumnSummary total_, from_stored_;
    std::vector<const Part*> unsummed_;
    uint64_t unsummed_rows_ = 0;
    std::shared_ptr<StatisticsFile> file_;
};

DerivedWriters open_statistics_writers(const TableDefinition& table, const std::map<std::string, SummaryShape>& shapes,
                                       std::span<const Part* const> unchanged, PartFiles& files) {
    const auto file = std::make_shared<StatisticsFile>(files, shapes.size());
    std::vector<std::shared_ptr<StatisticsWriter>> writers;
    writers.reserve(shapes.size());
    for (const auto& [name, shape] : shapes)
        writers.push_back(std::make_shared<StatisticsWriter>(table, name, shape, file));
    if (std::ranges::any_of(unchanged, [](const Part* source) { return has_statistics(*source); })) {
        for (const Part* source : unchanged) {
            const auto stored = unless_refused([&] { return StoredStatistics(*source); });
            for (const auto& writer : writers)
                writer->add_source(*source, stored && !source->pending ? &*stored : nullptr);
        }
    }
    return {writers.begin(), writers.end()};
}

bool states_automatic_kinds(const TableDefinition& table) {
    return table.settings.is_stated("auto_statistics_types");
}

/// By column: those that it declares, and the automatic ones if the settings state them.
std::map<std::string, StatisticSet> stated_statistics(const TableDefinition& table) {
    const StatisticSet automatic =
        states_automatic_kinds(table) ? statistics_named(listed_names(table.settings.auto_statistics_types)) : 0;
    std::map<std::string, StatisticSet> stated;
    for (const ColumnDefinition& column : table.columns)
        stated[column.name] = automatic;
    for (const ColumnClause& column : table.syntax.columns)
        if (const auto kinds = stated.find(column.name); kinds != stated.end())
            kinds->second |= statistics_named(column.statistics);
    return stated;
}

/// Which automatic kinds a server has shows only in what it wrote. Bounds are added in any case: they alone rule parts
/// out, and they cost next to nothing.
void add_automatic_kinds(const TableDefinition& table, const std::vector<StoredStatistics>& stored,
                         std::map<std::string, StatisticSet>& wanted) {
    const StatisticSet defaults = statistics_named(listed_names(table.settings.auto_statistics_types));
    for (const ColumnDefinition& column : table.columns) {
        for (const StoredStatistics& source : stored)
            wanted[column.name] |= source.kinds(column.name) & defaults;
        if (has_numeric_bounds(*bare_type(column.type)))
            wanted[column.name].add(Statistic::basic);
    }
}

} // namespace

WriterFactory plan_statistics_writer(const TableDefinition& table, const std::vector<NameAndType>& columns,
                                     const DerivedOutput& output, std::vector<const Part*> unchanged) {
    const bool is_projection = table.syntax.columns.empty();
    if (!table.settings.materialize_statistics_on_merge || is_projection)
        return nullptr;
    std::map<std::string, StatisticSet> wanted = stated_statistics(table);
    // One server wrote all sources, so a few of them tell enough.
    constexpr size_t sampled_sources = 8;
    std::vector<StoredStatistics> stored;
    for (const Part* source : output.like)
        if (stored.size() < sampled_sources && has_statistics(*source))
            stored.emplace_back(*source);
    if (stored.empty() && !is_of_recent_server(output.layout)) {
        if (std::ranges::any_of(wanted, [](const auto& column) { return column.second.any(); }))
            throw Error::refused("the sources do not show in which format their server reads them");
        return nullptr;
    }
    if (!states_automatic_kinds(table))
        add_automatic_kinds(table, stored, wanted);
    std::map<std::string, SummaryShape> shapes;
    for (const NameAndType& column : columns)
        if (SummaryShape shape(column.type, wanted[column.name]); shape.kinds.any())
            shapes.emplace(column.name, std::move(shape));
    if (shapes.empty())
        return nullptr;
    return [&table, shapes = std::move(shapes), unchanged = std::move(unchanged)](PartFiles& files) {
        return open_statistics_writers(table, shapes, unchanged, files);
    };
}

std::vector<std::string> columns_lacking_statistics(const TableDefinition& table, const Part& written) {
    const StoredStatistics stored(written);
    const StatisticSet computable = statistics_named({"tdigest", "uniq", "minmax", "basic", "uniq_v2"});
    std::vector<std::string> names;
    for (const auto& [name, stated] : stated_statistics(table)) {
        const StatisticSet expected =
            SummaryShape(table.find_column(name)->type, stated).kinds | (stated & ~computable);
        if (written.columns->find(name) && (expected & ~stored.kinds(name)).any())
            names.push_back(name);
    }
    return names;
}

} // namespace parts
