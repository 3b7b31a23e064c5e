#pragma once

#include "lib/table/server/config.h"

namespace parts {

/// Where a server writes its merged configuration, below its data root.
constexpr std::string_view preprocessed_config = "preprocessed_configs/config.xml";

/// Reads an XML configuration, with the files of the `<name>.d` and `conf.d` beside it merged in as a server merges
/// them. Errors name the file.
ServerConfig read_server_config(const std::string& path);

} // namespace parts
