#pragma once
/* Every header declares all that it has, whichever features are asked for. */
