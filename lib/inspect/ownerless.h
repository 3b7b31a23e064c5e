#pragma once

#include <string>
#include <vector>

namespace parts {

/// The directories of tables, in `store/` and `data/` of these disks, that no definition in the data root names.
/// None unless every definition could be read: a database whose own directory is out of sight may own any of them.
std::vector<std::string> ownerless_directories(const std::string& data_root,
                                               const std::vector<std::string>& disk_roots);

} // namespace parts
