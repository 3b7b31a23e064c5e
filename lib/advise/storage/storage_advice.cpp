#include "lib/advise/storage/storage_advice.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "lib/advise/storage/codec_candidates.h"
#include "lib/advise/storage/codec_trial.h"
#include "lib/advise/storage/column_sample.h"
#include "lib/advise/storage/smaller_type.h"
#include "lib/build/layout.h"
#include "lib/expr/cast.h"
#include "lib/rows/column_sizes.h"
#include "lib/rows/part_batches.h"
#include "lib/table/changes/pending_work.h"
#include "lib/table/table_name.h"

#include <algorithm>
#include <atomic>

namespace parts {
namespace {

/// A change has to leave no more than this of the column, and to save this much of the table.
constexpr double worthwhile_ratio = 0.9;
constexpr double worthwhile_fraction_of_table = 0.001;
/// A more elaborate codec, or another type, has to leave no more than this of what the simpler choice leaves.
constexpr double elaborate_ratio = 0.95;
/// The sample, its serialized copy, and both once more in another type.
constexpr uint64_t trial_memory_bytes = 48 << 20;

/// A type with the codec that suits it best.
struct StorageChoice {
    TypePtr type;
    CodecChain codec;
    TrialResult result;
};

class StorageAdvisor {
public:
    explicit StorageAdvisor(const TableSnapshot& snapshot)
        : snapshot_(snapshot), table_(snapshot.require_definition()), parts_(snapshot.load(snapshot.selected_places())),
          fixed_types_(columns_with_fixed_types(table_)) {
        const TableName name = name_on_server(table_.syntax, snapshot.name);
        name_sql_ = name.name.empty() ? quote_name_if_needed(snapshot.name) : name.sql();
        for (const Part& part : parts_)
            if (part.rows != 0)
                sources_.push_back(&part);
    }

    StorageAdvice run(const std::function<void(uint64_t, uint64_t)>& progress) {
        advice_.table = snapshot_.name;
        advice_.rewrite_statement = "OPTIMIZE TABLE " + name_sql_ + " FINAL";
        if (sources_.empty())
            return advice_;
        measure_columns();
        choose_form();
        sampled_rows_ = sample_rows(table_, sources_);
        const std::string type_obstacle = why_types_stay();
        may_change_types_ = type_obstacle.empty();

        const size_t count = table_.columns.size();
        std::vector<std::optional<ColumnAdvice>> found(count);
        std::vector<std::string> skipped(count);
        std::atomic<uint64_t> done = 0;
        parallel_within_budget(std::vector(count, trial_memory_bytes), [&](size_t i) {
            try {
                found[i] = advise_column(table_.columns[i], sizes_[i]);
            } catch (const Error& error) {
                if (error.kind != ErrorKind::refused)
                    throw;
                skipped[i] =
                    "Column " + quote_name_if_needed(table_.columns[i].name) + " was not tried: " + error.cause + '.';
            }
            progress(++done, count);
        });
        for (size_t i = 0; i < count; ++i) {
            if (found[i])
                advice_.columns.push_back(std::move(*found[i]));
            if (!skipped[i].empty())
                advice_.notes.push_back(skipped[i]);
        }
        std::ranges::stable_sort(advice_.columns, std::greater(), &ColumnAdvice::bytes_saved);
        add_notes(type_obstacle);
        return std::move(advice_);
    }

private:
    void measure_columns() {
        sizes_.resize(table_.columns.size());
        std::mutex adding;
        parallel_for(sources_.size(), [&](size_t source) {
            const std::vector<ColumnSize> own = column_sizes(*sources_[source]);
            const std::lock_guard lock(adding);
            for (size_t i = 0; i < sizes_.size(); ++i)
                if (const std::optional<size_t> stored = stored_position(*sources_[source], table_.columns[i].name))
                    sizes_[i].add(own[*stored]);
        });
        for (const ColumnSize& size : sizes_)
            advice_.bytes += size.compressed;
    }

    /// That of the part which a merge makes of the largest partition.
    void choose_form() {
        std::map<std::string, Sources> partitions;
        for (const Part* source : sources_)
            partitions[source->name.partition].push_back(source);
        partitions_ = partitions.size();
        const Sources& largest = std::ranges::max_element(partitions, {}, [](const auto& partition) {
                                     return bulk_of(partition.second, 1).bytes;
                                 })->second;
        layout_ = choose_layout(table_, largest, bulk_of(largest, 1), default_codec_for(table_, largest));
        const PartBulk bulk = bulk_of(sources_, 1);
        rows_ = bulk.rows;
        granule_rows_ =
            granule_limits(table_, layout_).rows_for(static_cast<double>(bulk.bytes) / static_cast<double>(rows_));
    }

    /// Empty if every value is in sight.
    [[nodiscard]] std::string why_types_stay() const {
        if (!snapshot_.is_whole || snapshot_.is_detached || snapshot_.why_unknown(Fact::all_parts) != nullptr)
            return "not all of the table's parts were read";
        if (!pending_mutations(snapshot_, TableChanges(snapshot_)).empty() ||
            std::ranges::any_of(parts_, [](const Part& part) { return part.pending != nullptr; }))
            return "pending mutations or patch parts have yet to change values";
        return {};
    }

    void add_notes(const std::string& type_obstacle) {
        if (!type_obstacle.empty())
            advice_.notes.push_back("No type was tried, since " + type_obstacle + '.');
        if (std::ranges::any_of(advice_.columns, [](const ColumnAdvice& each) { return !each.new_type.empty(); }))
            advice_.notes.emplace_back("Types were checked on these parts only, not on other shards or later inserts. "
                                       "Views and Distributed tables over a retyped column may need the same change.");
        if (!advice_.columns.empty() && std::ranges::count(table_.ttl, TtlAction::recompress, &TtlRule::action) != 0)
            advice_.notes.emplace_back(
                "The table's TTL ... RECOMPRESS does not reach a column with a codec of its own.");
    }

    [[nodiscard]] bool is_worthwhile(double before, double after, double ratio) const {
        return after <= before * ratio &&
               before - after >= static_cast<double>(advice_.bytes) * worthwhile_fraction_of_table;
    }

    [[nodiscard]] CodecTrial trial_of(const ColumnSample& sample, const std::string& name,
                                      const ColumnSample& dictionaries = {}) const {
        std::vector<OutputColumn> form = output_columns(table_, {name}, layout_);
        form.front().type = sample.begin()->second.type;
        // A narrower integer has the same defaults, and LowCardinality is never sparse.
        choose_sparse(table_, layout_, sources_, form);
        DynamicStructures structures;
        collect_source_structures(sources_, form, structures);
        return {sample, dictionaries, form.front(), layout_, granule_rows_, structures};
    }

    [[nodiscard]] StorageChoice best_codec(const CodecTrial& trial, const TypePtr& type, SampleScale scale) const {
        StorageChoice best{type};
        double least_bytes = 0;
        // Only servers far newer than GCD list a part's substreams.
        for (const CodecChain& codec : codec_candidates(*type, layout_.lists_substreams)) {
            const double bytes = trial.screen(codec, scale);
            if (best.codec.steps.empty() || bytes <= least_bytes * elaborate_ratio) {
                best.codec = codec;
                least_bytes = bytes;
            }
        }
        best.result = trial.measure(best.codec, scale);
        return best;
    }

    [[nodiscard]] SampleScale scale_of(const ColumnSample& sample, const CodecTrial& trial,
                                       const ColumnSize& size) const {
        uint64_t rows = 0;
        for (const auto& [partition, values] : sample)
            rows += values.size();
        SampleScale scale{static_cast<double>(rows_) / static_cast<double>(rows),
                          static_cast<double>(partitions_) / static_cast<double>(sample.size())};
        // Where the sampled strings and arrays are longer than the others, the uncompressed size shows it.
        const Type& type = *sample.begin()->second.type;
        const bool is_plain = leaf_type(type).layout == Layout::fixed || leaf_type(type).id == TypeId::String;
        if (rows != rows_ && is_plain && type.layout != Layout::fixed && size.sparse_parts == 0 &&
            size.parts == sources_.size() && size.uncompressed != 0)
            scale.rows = static_cast<double>(size.uncompressed) / static_cast<double>(trial.plain_bytes());
        return scale;
    }

    /// Stops as soon as no smaller type is left. Returns the distinct strings of each sampled partition.
    ColumnSample read_every_value(const ColumnDefinition& column, const ColumnSample& sample,
                                  SmallerType& smaller) const {
        std::map<std::string, SmallerType> partitions;
        for (const Part* source : sources_) {
            const std::string& partition = source->name.partition;
            const bool keeps_strings = leaf_type(*column.type).is_string() && sample.contains(partition);
            PartBatches batches(*source, &table_, {column.name});
            while (const std::optional<Block> block = batches.next()) {
                smaller.add(*block->columns.front());
                if (!smaller.found())
                    return {};
                if (keeps_strings)
                    partitions.try_emplace(partition, column.type).first->second.add(*block->columns.front());
            }
            batches.verify_end();
        }
        ColumnSample strings;
        for (const auto& [partition, values] : partitions)
            strings.emplace(partition, values.distinct_strings());
        return strings;
    }

    [[nodiscard]] ColumnSample converted(const ColumnSample& sample, const TypePtr& type) const {
        ColumnSample result;
        for (const auto& [partition, values] : sample)
            result.emplace(partition, cast_column(values, type, table_.context));
        return result;
    }

    /// Replaces `best` if a smaller type beats it, and returns the room which that leaves.
    std::string try_smaller_type(const ColumnDefinition& column, const ColumnSample& sample, SampleScale scale,
                                 StorageChoice& best) const {
        SmallerType smaller(column.type);
        for (const auto& [partition, values] : sample)
            smaller.add(values);
        const auto better_choice = [&](const ColumnSample& strings) -> std::optional<StorageChoice> {
            const TypePtr type = smaller.found();
            if (!type)
                return std::nullopt;
            const CodecTrial trial = trial_of(converted(sample, type), column.name, converted(strings, type));
            const StorageChoice choice = best_codec(trial, type, scale);
            return is_worthwhile(best.result.bytes, choice.result.bytes, elaborate_ratio) ? std::optional(choice)
                                                                                          : std::nullopt;
        };
        // The whole column is read only for a type that pays on the sample.
        if (!better_choice({}))
            return {};
        const std::optional<StorageChoice> choice = better_choice(read_every_value(column, sample, smaller));
        if (!choice)
            return {};
        best = *choice;
        return smaller.room();
    }

    [[nodiscard]] std::optional<ColumnAdvice> advise_column(const ColumnDefinition& column,
                                                            const ColumnSize& size) const {
        const auto stored_bytes = static_cast<double>(size.compressed);
        if (!is_worthwhile(stored_bytes, 0, worthwhile_ratio))
            return std::nullopt;
        const ColumnSample sample = sample_column(table_, sampled_rows_, column.name,
                                                  static_cast<double>(size.uncompressed) / static_cast<double>(rows_));
        const CodecTrial trial = trial_of(sample, column.name);
        const SampleScale scale = scale_of(sample, trial, size);
        // This also refuses a codec that encrypts, which no advice may replace.
        const TrialResult declared = trial.measure(column.codec, scale);
        StorageChoice best = best_codec(trial, column.type, scale);
        const bool may_change_type = may_change_types_ && !fixed_types_.contains(column.name);
        const std::string room = may_change_type ? try_smaller_type(column, sample, scale, best) : "";
        if (!is_worthwhile(std::min(declared.bytes, stored_bytes), best.result.bytes, worthwhile_ratio))
            return std::nullopt;
        const std::string new_type = room.empty() ? "" : best.type->name;
        return ColumnAdvice{.name = column.name,
                            .type = column.type->name,
                            .new_type = new_type,
                            .room = room,
                            .codec = best.codec.to_string(),
                            .statement = "ALTER TABLE " + name_sql_ + " MODIFY COLUMN " +
                                         quote_name_if_needed(column.name) + (room.empty() ? "" : ' ' + new_type) +
                                         ' ' + best.codec.to_string(),
                            .bytes = size.compressed,
                            .predicted_bytes = static_cast<uint64_t>(best.result.bytes),
                            .decoding_seconds = declared.decoding_seconds,
                            .predicted_decoding_seconds = best.result.decoding_seconds};
    }

    const TableSnapshot& snapshot_;
    const TableDefinition& table_;
    std::vector<Part> parts_;
    std::set<std::string> fixed_types_;
    Sources sources_; ///< The parts that have rows.
    std::vector<SampledRow> sampled_rows_;
    std::string name_sql_;
    std::vector<ColumnSize> sizes_; ///< For each of the table's columns.
    PartLayout layout_;
    uint64_t rows_ = 0, partitions_ = 0, granule_rows_ = 0;
    bool may_change_types_ = false;
    StorageAdvice advice_;
};

} // namespace

uint64_t StorageAdvice::bytes_saved() const {
    uint64_t saved = 0;
    for (const ColumnAdvice& column : columns)
        saved += column.bytes_saved();
    return saved;
}

StorageAdvice advise_storage(const TableSnapshot& table, const std::function<void(uint64_t, uint64_t)>& progress) {
    if (!table.projection.empty())
        throw Error::usage("storage advice is for a table, not for a projection", "give the table's directory");
    return StorageAdvisor(table).run(progress);
}

} // namespace parts
