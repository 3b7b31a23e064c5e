#pragma once

#include "formats/storage/xml.h"
#include "lib/sql/ast.h"

// The setting `compatibility`, in the profile that a server runs under, takes its MergeTree defaults back to those of
// an earlier version. The <merge_tree> section stands above them.

namespace parts {

/// The name of the file that has the profiles. It lies beside the configuration.
std::string users_file_name(const XmlElement& config);
/// `users` is the root of that file, or empty.
std::vector<Setting> defaults_under_compatibility(const XmlElement& config, const XmlElement& users);

} // namespace parts
