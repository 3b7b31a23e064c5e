#include "lib/diff/digest.h"

#include "lib/expr/cast.h"
#include "lib/rows/row_hashes.h"

#include <numeric>

namespace parts {
namespace {

uint64_t sum_of(const Buffer<uint64_t>& hashes) {
    return std::accumulate(hashes.begin(), hashes.end(), uint64_t{0});
}

Buffer<uint64_t> hashes_as(const Column& column, const TypePtr& type, const ExprContext& context) {
    return without_low_cardinality(column.type)->name == type->name ? hash_values(column)
                                                                    : hash_values(cast_column(column, type, context));
}

} // namespace

void Digest::add(const Block& block, std::span<const ComparedColumn> compared, const ExprContext& context) {
    Buffer<uint64_t> keys = hash_rows({}, block.rows);
    Buffer<uint64_t> stable = keys;
    Buffer<uint64_t> unstable = keys;
    for (size_t i = 0; i < compared.size(); ++i) {
        Buffer<uint64_t> hashes = hashes_as(*block.find(compared[i].name), compared[i].type, context);
        columns[i].values += sum_of(hashes);
        extend_hashes(compared[i].is_unstable ? unstable : stable, hashes);
        if (compared[i].is_key) {
            extend_hashes(keys, hashes);
            columns[i].keyed += sum_of(keys);
        } else {
            extend_hashes(hashes, keys);
            columns[i].keyed += sum_of(hashes);
        }
    }
    rows += block.rows;
    stable_rows += sum_of(stable);
    extend_hashes(stable, unstable);
    whole_rows += sum_of(stable);
}

void Digest::add(const Digest& other) {
    rows += other.rows;
    whole_rows += other.whole_rows;
    stable_rows += other.stable_rows;
    for (size_t i = 0; i < columns.size(); ++i) {
        columns[i].values += other.columns[i].values;
        columns[i].keyed += other.columns[i].keyed;
    }
}

std::vector<size_t> differing_columns(const Digest& a, const Digest& b, std::span<const ComparedColumn> compared) {
    std::vector<size_t> differing;
    bool keys_agree = true;
    for (size_t i = 0; i < compared.size(); ++i) {
        const bool has_moved = keys_agree && a.columns[i].keyed != b.columns[i].keyed;
        if (has_moved || a.columns[i].values != b.columns[i].values)
            differing.push_back(i);
        keys_agree = keys_agree && !(has_moved && compared[i].is_key);
    }
    return differing;
}

} // namespace parts
