#include "formats/part/inferred_forms.h"

#include <algorithm>

namespace parts {
namespace {

/// Counts how well the streams that a form asks for match those that a column has.
class StreamTally final : public Streams, private Stream {
public:
    StreamTally(const Part& part, size_t column) : part_(part), column_(column) {}

    Stream& get(const StreamName& name) override {
        score += has(name) ? 1 : -1;
        return *this;
    }
    [[nodiscard]] bool has(const StreamName& name) const override {
        if (!part_.is_compact())
            return part_.find_stream(name).has_value();
        return part_.substreams && std::ranges::count((*part_.substreams)[column_].streams, name.name) != 0;
    }

    int64_t score = 0;

private:
    ByteReader& in() override { return nothing_; }
    Bytes& out() override { return discarded_; }

    const Part& part_;
    size_t column_;
    ByteReader nothing_;
    Bytes discarded_;
};

/// Gives `form` an item for each element of a Tuple, and lists those that are no Tuple themselves.
void list_leaf_forms(const Type& type, SparseInfo& form, std::vector<SparseInfo*>& leaves) {
    if (type.layout != Layout::tuple)
        return leaves.push_back(&form);
    form.elements.resize(type.children.size());
    for (size_t i = 0; i < type.children.size(); ++i)
        list_leaf_forms(*type.children[i], form.elements[i], leaves);
}

/// Makes sparse what matches better so, and returns the column's score.
int64_t fit_column(const Part& part, size_t position, const SerializationVersions& versions, SparseInfo& form) {
    const NameAndType& column = (*part.columns)[position];
    const auto score = [&] {
        StreamTally tally(part, position);
        make_serialization(column.type, column_path(column.name, versions, false), tally, &form)->write_prefix();
        return tally.score;
    };
    std::vector<SparseInfo*> leaves;
    list_leaf_forms(*column.type, form, leaves);
    int64_t best = score();
    for (SparseInfo* leaf : leaves) {
        leaf->sparse = true;
        const int64_t as_sparse = score();
        leaf->sparse = as_sparse > best;
        best = std::max(best, as_sparse);
    }
    return best;
}

bool has_sparse_form(const SparseInfo& form) {
    return form.sparse || std::ranges::any_of(form.elements, has_sparse_form);
}

} // namespace

SerializationInfo infer_serialization(const Part& part) {
    // Such a part does not name its streams, so nothing shows their forms.
    if (part.is_compact() && !part.substreams)
        return {};
    constexpr unsigned version_flags = 4;
    SerializationInfo best;
    int64_t best_score = INT64_MIN;
    for (unsigned flags = 0; flags < 1U << version_flags; ++flags) {
        SerializationInfo tried{
            .file_version = flags == 0 ? 0U : 1U,
            .versions = {(flags & 1U) != 0, (flags & 2U) != 0, (flags & 4U) != 0, (flags & 8U) != 0},
            .columns = std::vector<SparseInfo>(part.columns->size())};
        int64_t score = 0;
        for (size_t i = 0; i < tried.columns.size(); ++i)
            if (part.columns->refusal(i) == nullptr)
                score += fit_column(part, i, tried.versions, tried.columns[i]);
        if (score > best_score) {
            best_score = score;
            best = std::move(tried);
        }
    }
    return best.file_version != 0 || std::ranges::any_of(best.columns, has_sparse_form) ? best : SerializationInfo{};
}

} // namespace parts
