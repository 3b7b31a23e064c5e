#include "lib/advise/storage/column_sample.h"

#include "lib/rows/part_batches.h"

#include <algorithm>

namespace parts {
namespace {

constexpr double sample_bytes = 4 << 20;
constexpr size_t fewest_runs = 8;

/// A run fills whole compressed blocks, so that a codec sees in it what it would see in the part.
std::vector<SampledRow> choose_runs(const TableDefinition& table, const std::vector<SampledRow>& rows,
                                    double row_bytes) {
    const BlockSizes blocks;
    const double run_bytes = std::clamp(row_bytes * static_cast<double>(table.settings.index_granularity),
                                        2.0 * static_cast<double>(blocks.min), static_cast<double>(blocks.max));
    const size_t runs = std::clamp(static_cast<size_t>(sample_bytes / run_bytes), fewest_runs, sampled_stretches);
    const auto run_rows = static_cast<size_t>(std::max(run_bytes / std::max(row_bytes, 1.0), 1.0));
    const size_t step = rows.size() / runs;
    if (run_rows >= step)
        return rows;
    std::vector<SampledRow> chosen;
    for (size_t run = 0; run < runs; ++run) {
        const auto span = std::span(rows).subspan(run * step, run_rows);
        chosen.insert(chosen.end(), span.begin(), span.end());
    }
    return chosen;
}

/// Appends the values of the rows `wanted`, which ascend within one part, to `values`.
void read_sampled_rows(PartBatches& batches, const Part& part, std::span<const uint64_t> wanted, Column& values) {
    while (!wanted.empty()) {
        const auto granule = std::ranges::upper_bound(part.granule_starts, wanted.front()) - 1;
        if (batches.position() < *granule)
            batches.seek(granule - part.granule_starts.begin());
        const uint64_t first = batches.position();
        const uint64_t last = *(std::ranges::lower_bound(wanted, granule[1]) - 1);
        const Block block = *batches.next({.rows = last + 1 - first});
        Buffer<uint32_t> picked;
        for (; !wanted.empty() && wanted.front() < first + block.rows; wanted = wanted.subspan(1))
            picked.push_back(static_cast<uint32_t>(wanted.front() - first));
        values.append_rows(*block.columns.front(), picked);
    }
}

} // namespace

ColumnSample sample_column(const TableDefinition& table, const std::vector<SampledRow>& rows, const std::string& name,
                           double row_bytes) {
    const std::vector<SampledRow> chosen = choose_runs(table, rows, row_bytes);
    ColumnSample sample;
    for (size_t begin = 0, end = 0; begin < chosen.size(); begin = end) {
        // The places in `chosen` of each part's rows.
        std::map<const Part*, std::vector<uint32_t>> places;
        const Part* first = chosen[begin].part;
        for (; end < chosen.size() && chosen[end].part->name.partition == first->name.partition; ++end)
            places[chosen[end].part].push_back(static_cast<uint32_t>(end));
        Column values(table.find_column(name)->type);
        Buffer<uint32_t> order(end - begin);
        for (const auto& [part, own] : places) {
            std::vector<uint64_t> wanted;
            const size_t earlier = values.size();
            for (const uint32_t place : own) {
                order[place - begin] = static_cast<uint32_t>(earlier + wanted.size());
                wanted.push_back(chosen[place].row);
            }
            PartBatches batches(*part, &table, {name});
            read_sampled_rows(batches, *part, wanted, values);
        }
        sample.emplace(first->name.partition, take(values, order));
    }
    return sample;
}

} // namespace parts
