#include "lib/build/part_recipe.h"

#include "lib/build/dynamic_layout.h"
#include "lib/build/index_sinks.h"
#include "lib/build/partition_sinks.h"
#include "lib/build/projection_writer.h"
#include "lib/build/ttl_ranges.h"

namespace parts {

PartRecipe plan_part(const TableDefinition& table, PartName name, const Sources& like,
                     const std::vector<std::string>& names, const PartBulk& bulk, const CodecChain& codec,
                     std::vector<std::string>& notices, bool keeps_all_rows) {
    PartRecipe recipe{.table = table,
                      .name = std::move(name),
                      .like = like,
                      .origins = like,
                      .layout = choose_layout(table, like, bulk, codec),
                      .projection_codec = codec,
                      .keeps_all_rows = keeps_all_rows};
    recipe.columns = output_columns(table, names, recipe.layout);
    choose_sparse(table, recipe.layout, like, recipe.columns);
    choose_path_groups(recipe.layout, like, recipe.columns);
    recipe.granules = granule_limits(table, recipe.layout);
    plan_indexes(recipe, notices);
    return recipe;
}

void plan_all_projections(PartRecipe& recipe, std::vector<std::string>& notices) {
    for (const ProjectionDefinition& projection : recipe.table.projections) {
        if (projection.obstacle)
            notices.push_back("projection " + projection.name + " is left out: " + projection.obstacle->cause);
        else
            recipe.projections.push_back(&projection);
    }
}

Sinks make_sinks(const PartRecipe& recipe, PartFiles& files) {
    Sinks sinks;
    if (recipe.is_complete)
        for (const auto add : {add_projection_sinks, add_index_sinks, add_partition_sinks, add_ttl_sinks})
            add(recipe, files, sinks);
    return sinks;
}

std::vector<std::string> names_of(const std::vector<OutputColumn>& columns) {
    std::vector<std::string> names;
    names.reserve(columns.size());
    for (const OutputColumn& column : columns)
        names.push_back(column.name);
    return names;
}

} // namespace parts
