#include "lib/index/kinds/kinds.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>

namespace parts {
namespace {

struct IndexKind {
    std::string_view type;
    SkipIndexPtr (*bind)(const SkipIndexDefinition&);
};

/// In the order in which they are searched.
constexpr auto index_kinds = std::to_array<IndexKind>({
    {"minmax", bind_minmax_index},
    {"set", bind_set_index},
    {"bloom_filter", bind_bloom_index},
    {"tokenbf_v1", bind_term_index},
    {"ngrambf_v1", bind_term_index},
    {"sparse_grams", bind_term_index},
    {"text", bind_text_index},
});

} // namespace

size_t skip_index_rank(const SkipIndexDefinition& index) {
    return std::ranges::find(index_kinds, index.type, &IndexKind::type) - index_kinds.begin();
}

SkipIndexPtr SkipIndex::bind(const SkipIndexDefinition& definition) {
    const size_t rank = skip_index_rank(definition);
    if (rank == index_kinds.size())
        throw Error::refused(fmt::format("indexes of type {} are not supported", definition.type));
    return index_kinds[rank].bind(definition);
}

Error wrong_index_arguments(const SkipIndexDefinition& index) {
    return Error::usage(fmt::format("index {} has the wrong arguments for type {}", index.name, index.type));
}

void require_index_types(const SkipIndexDefinition& index, bool (*holds)(const TypePtr&)) {
    constexpr std::array never_held{TypeId::AggregateFunction, TypeId::Variant, TypeId::Dynamic, TypeId::JSON};
    for (const TypePtr& type : index.key.types())
        if (std::ranges::any_of(never_held, [&](TypeId id) { return contains_type(*type, id); }) || !holds(type))
            throw Error::refused(fmt::format("a {} index over {} is not supported", index.type, type->name));
}

TypePtr item_type(const TypePtr& type) {
    return type->id == TypeId::Array ? type->inner() : type;
}

} // namespace parts
