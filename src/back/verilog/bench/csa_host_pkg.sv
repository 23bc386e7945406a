// The test bench's model of the host and of the memory. It holds the storage, reads the stimulus,
// and prints the report. README.md gives both formats.
package csa_host_pkg;
  // The number that a `next` latches to end the run.
  localparam logic [63:0] END_OF_RUN = 64'hffff_fffe;
  localparam logic [63:0] CYCLES_BETWEEN_NOTES = 4096;

  // The words of memory by their addresses, which are multiples of 8. Any other word is zero.
  logic [63:0] memory[logic [63:0]];
  // The words that the host patches into the phases, by their numbers.
  logic [63:0] words[int];

  logic [63:0] cycle = 0;
  logic [63:0] max_cycles = '1;
  logic [63:0] firings = 0;
  logic [63:0] phase = 0;
  bit is_running = 1;

  function automatic logic [63:0] read_memory(input logic [63:0] address);
    logic [63:0] aligned = address & ~64'd7;
    return memory.exists(aligned) != 0 ? memory[aligned] : 64'd0;
  endfunction

  function automatic void write_memory(input logic [63:0] address, input logic [7:0] bytes,
                                       input logic [63:0] data);
    logic [63:0] word = read_memory(address);
    for (int i = 0; i < 8; i++) begin
      if (bytes[i]) word[8*i+:8] = data[8*i+:8];
    end
    memory[address&~64'd7] = word;
  endfunction

  function automatic logic [63:0] read_word(input int number);
    return words.exists(number) != 0 ? words[number] : 64'd0;
  endfunction

  function automatic void read_stimulus(input logic [63:0] own_checksum);
    string path, kind;
    logic [63:0] place, value;
    int file, fields;
    if ($value$plusargs("stimulus=%s", path) == 0) $fatal(1, "give +stimulus=FILE");
    file = $fopen(path, "r");
    if (file == 0) $fatal(1, "cannot open %s", path);
    fields = $fscanf(file, "%s %d %h", kind, place, value);
    while (fields == 3) begin
      if (kind == "memory") memory[place] = value;
      else if (kind == "word") words[32'(place)] = value;
      else if (kind != "design") $fatal(1, "a line of the stimulus starts with %s", kind);
      else if (value != own_checksum) $fatal(1, "the stimulus is for another design");
      fields = $fscanf(file, "%s %d %h", kind, place, value);
    end
    if (fields > 0) $fatal(1, "a line of the stimulus is malformed");
    $fclose(file);
    if ($value$plusargs("max_cycles=%d", value) != 0) max_cycles = value;
  endfunction

  function automatic void count_cycle();
    cycle++;
    if (cycle % CYCLES_BETWEEN_NOTES == 0) begin
      $display("cycle %0d", cycle);
      $fflush();
    end
  endfunction

  function automatic void report_latch(input int operator, input logic [63:0] word);
    $display("latch %0d %0h", operator, word);
  endfunction

  function automatic void end_run(input string ending);
    foreach (memory[address]) $display("memory %0d %0h", address, memory[address]);
    $display("end %s %0d %0d", ending, cycle, firings);
    is_running = 0;
  endfunction

  // Lets cycles go by in which the fabric does nothing.
  function automatic void wait_for(input logic [63:0] cycles);
    cycle += cycles;
    if (cycle > max_cycles) begin
      cycle = max_cycles;
      end_run("paused");
    end
  endfunction

  // Follows the word that the operator `next` has latched, in a phase that has drained.
  function automatic void go_to(input int next, input logic [63:0] word, phases, read_out_cycles);
    if (word == END_OF_RUN) begin
      end_run("finished");
    end else if (word >= phases) begin
      $display("fault %0d %0d %0d %0h %0h 0", next, cycle, csa_pkg::INVALID_ARGUMENT, word, phases);
      wait_for(1);
      if (is_running) end_run("halted");
    end else begin
      phase = word;
      $display("phase %0d %0d", phase, cycle);
      wait_for(read_out_cycles);
    end
  endfunction
endpackage
