%apply int { long };
