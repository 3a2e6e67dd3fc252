int private(int);
int client_private(int argument) { return private(argument); }
