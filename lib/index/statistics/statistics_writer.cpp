#include "lib/index/statistics/statistics_writer.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "formats/part/part_writer.h"
#include "lib/index/statistics/field.h"
#include "lib/index/statistics/stored_statistics.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>
#include <deque>

namespace parts {
namespace {

/// A name that is not known gets a bit that no column's statistics have.
StatisticSet statistics_named(const std::vector<std::string>& names) {
    StatisticSet kinds;
    for (const std::string& name : names) {
        const auto is_it = [&](std::string_view known) { return equal_ignoring_case(known, name); };
        kinds.set(std::ranges::find_if(statistic_names, is_it) - statistic_names.begin());
    }
    return kinds;
}

/// One column's statistics on their way.
struct ColumnStatistics {
    ColumnStatistics(std::string column, SummaryShape column_shape)
        : name(std::move(column)), shape(std::move(column_shape)), total(shape) {}
    ColumnStatistics(const ColumnStatistics&) = delete;

    std::string name;
    SummaryShape shape;
    ColumnSummary total;
    /// The rows of the sources whose stored statistics are in `total`, and the other sources.
    uint64_t stored_rows = 0;
    std::vector<const Part*> unsummed;
};

class StatisticsWriter final : public DerivedWriter {
public:
    /// Where most rows have stored statistics, only the other sources are read. Elsewhere the windows serve.
    StatisticsWriter(const TableDefinition& table, const std::map<std::string, SummaryShape>& shapes,
                     std::span<const Part* const> unchanged, PartFiles& files)
        : table_(table), files_(files) {
        for (const auto& [name, shape] : shapes)
            all_.emplace_back(name, shape);
        uint64_t rows = 0;
        for (const Part* source : unchanged) {
            rows += source->rows;
            absorb_stored(*source);
        }
        for (ColumnStatistics& column : all_) {
            if (column.stored_rows * 2 > rows)
                continue;
            column.total = ColumnSummary(column.shape);
            column.unsummed.clear();
            fed_.push_back(&column);
            fed_columns_.push_back({column.name, column.shape.type});
        }
    }

    [[nodiscard]] const std::vector<NameAndType>& columns() const override { return fed_columns_; }

    Commit prepare(const Block& window, const WindowPlace& place) override {
        const auto summaries = std::make_shared<std::vector<ColumnSummary>>();
        summaries->reserve(fed_.size());
        for (const ColumnStatistics* column : fed_)
            summaries->emplace_back(column->shape, *window.find(column->name), place.granule_rows);
        return [this, summaries] {
            for (size_t i = 0; i < fed_.size(); ++i)
                fed_[i]->total.absorb((*summaries)[i]);
        };
    }

    std::optional<std::string> finish() override {
        parallel_for(all_.size(), [this](size_t i) { read_unsummed(all_[i]); });
        std::map<std::string, Bytes> members;
        for (ColumnStatistics& column : all_)
            if (column.total.rows() != 0)
                column.total.write(members[column.name]);
        if (!members.empty())
            files_.add(statistics_file, pack_statistics(members, CodecChain::parse("LZ4")));
        return std::nullopt;
    }

private:
    /// None if they are out of date, or in a form that is not known.
    [[nodiscard]] std::vector<std::optional<ColumnSummary>> stored_summaries(const Part& source) const try {
        std::vector<std::optional<ColumnSummary>> summaries;
        const StoredStatistics stored(source);
        for (size_t i = 0; i < all_.size() && !source.pending; ++i)
            summaries.push_back(source.columns->find(all_[i].name) ? stored.summary(all_[i].name, all_[i].shape)
                                                                   : std::nullopt);
        return summaries;
    } catch (const Error& error) {
        if (error.kind != ErrorKind::refused)
            throw;
        return {};
    }

    void absorb_stored(const Part& source) {
        std::vector<std::optional<ColumnSummary>> summaries = stored_summaries(source);
        summaries.resize(all_.size());
        for (size_t i = 0; i < all_.size(); ++i) {
            ColumnStatistics& column = all_[i];
            if (const auto& summary = summaries[i]; summary && summary->rows() == source.rows) {
                column.total.absorb(*summary);
                column.stored_rows += source.rows;
            } else {
                column.unsummed.push_back(&source);
            }
        }
    }

    void read_unsummed(ColumnStatistics& column) const {
        for (const Part* source : column.unsummed) {
            PartRows rows(*source, &table_, {column.name});
            for (size_t granule = 0; granule < source->granule_count(); ++granule) {
                const Block block = rows.read(source->granule_rows(granule));
                column.total.absorb({column.shape, *block.columns.front(), std::array<uint64_t, 1>{block.rows}});
            }
        }
    }

    const TableDefinition& table_;
    PartFiles& files_;
    std::deque<ColumnStatistics> all_;
    std::vector<ColumnStatistics*> fed_;
    std::vector<NameAndType> fed_columns_;
};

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
        return std::make_unique<StatisticsWriter>(table, shapes, unchanged, files);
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
