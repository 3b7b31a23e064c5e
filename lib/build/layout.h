#pragma once

#include "lib/rows/merge/row_merge.h"

// The forms of a new part: what the table asks for, as far as its sources show that their server knows it.

namespace parts {

/// What decides between a wide and a compact part.
struct PartBulk {
    bool has_wide_source = false;
    uint64_t bytes = 0;
    uint64_t rows = 0;
    uint32_t level = 0;
};

PartBulk bulk_of(const Sources& sources, uint32_t level);

bool is_too_small_for_wide(const TableSettings& settings, const PartBulk& bulk);

/// The table's setting, else the codec of the largest source.
CodecChain default_codec_for(const TableDefinition& table, const Sources& sources);

/// No newer than the newest of `like`.
PartLayout choose_layout(const TableDefinition& table, const Sources& like, const PartBulk& bulk, CodecChain codec);
/// For parts that only this program reads back.
PartLayout scratch_layout(uint64_t plain_bytes);

GranuleLimits granule_limits(const TableDefinition& table, const PartLayout& layout);

/// Dense columns with their declared codecs. A name is one of the table's or a hidden one.
std::vector<OutputColumn> output_columns(const TableDefinition& table, const std::vector<std::string>& names,
                                         const PartLayout& layout);
/// Makes the columns sparse that are mostly defaults in the sources, or in a sample of their rows.
void choose_sparse(const TableDefinition& table, const PartLayout& layout, const Sources& sources,
                   std::vector<OutputColumn>& columns);
void choose_sparse(const TableDefinition& table, const PartLayout& layout, const Block& sample,
                   std::vector<OutputColumn>& columns);

/// Gathers what the sources hold in these columns' Variant, Dynamic and JSON values.
void collect_source_structures(const Sources& sources, const std::vector<OutputColumn>& columns,
                               DynamicStructures& structures);

} // namespace parts
