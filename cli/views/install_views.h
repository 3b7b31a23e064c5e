#pragma once

#include "lib/install/install.h"

namespace parts::cli {

void print_install_json(const std::vector<InstallResult>& results, bool dry_run);
void print_install_text(const std::vector<InstallResult>& results, const InstallOptions& options);

} // namespace parts::cli
