#pragma once

int hidden_value();
