#include "lib/merge/projection_merge.h"

#include "lib/build/directories.h"
#include "lib/merge/algorithm/passes.h"

namespace parts {

ProjectionMerge::ProjectionMerge(const ProjectionWriter& writer, const ProjectionDefinition& projection,
                                 const Sources& stored)
    : projection_(projection),
      own_(projection_table(projection, {stored.back()->columns->begin(), stored.back()->columns->end()})),
      recipe_(writer.plan(*own_, stored, bulk_of(stored, writer.level))),
      rows_{.table = *own_, .sources = stored, .rule = {.engine = own_->engine.kind}, .advance = writer.advance},
      strategy_(choose_strategy(rows_, recipe_, Algorithm::automatic)) {
    choose_sparse(*own_, recipe_.layout, stored, recipe_.columns);
}

void ProjectionMerge::write(PartFiles& parent_files) const {
    PartBuilder builder(recipe_, make_directory(projection_directory(projection_, parent_files)));
    merge_in_passes(rows_, strategy_, builder);
    parent_files.list(builder.finish().checksums.as_projection_entry(projection_.name));
}

} // namespace parts
