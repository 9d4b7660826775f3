int common();
