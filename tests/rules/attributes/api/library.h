#pragma once

int sum_of_settings();
const char* greeting();
int runtime_version();
