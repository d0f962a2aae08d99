BEGIN TRANSACTION;
CREATE TABLE attachments (
        id TEXT PRIMARY KEY,
        thread_id TEXT NOT NULL REFERENCES threads(id) ON DELETE CASCADE,
        type TEXT NOT NULL,
        key TEXT NOT NULL,
        payload TEXT NOT NULL,
        created_at INTEGER NOT NULL,
        UNIQUE (type, key, thread_id)
    );
INSERT INTO "attachments" VALUES('01a2f566-f2c7-7739-875e-56b8662c01f4','01a2f566-df0e-75ec-8115-fe0f36919d2d','note','first','{"line":1}',1799413494472);
CREATE TABLE items (
        thread_id TEXT NOT NULL,
        turn_seq INTEGER NOT NULL REFERENCES turns(seq) ON DELETE CASCADE,
        id TEXT NOT NULL,
        position INTEGER NOT NULL,
        type TEXT NOT NULL,
        started_at INTEGER,
        completed_at INTEGER,
        body TEXT NOT NULL,
        UNIQUE (turn_seq, id)
    );
INSERT INTO "items" VALUES('01a2f566-d76a-7ea1-ae82-37761be654bf',1,'01a2f566-d7bf-7bfd-aec5-2c0da1bfc644',1,'userMessage',1799413487552,1799413487554,'{"type":"userMessage","id":"01a2f566-d7bf-7bfd-aec5-2c0da1bfc644","clientId":null,"content":[{"type":"text","text":"stored under sdk","text_elements":[]}]}');
INSERT INTO "items" VALUES('01a2f566-d76a-7ea1-ae82-37761be654bf',1,'01a2f566-d9f8-769c-9d32-8b8343cfadd1',2,'agentMessage',1799413488120,1799413488144,'{"type":"agentMessage","id":"01a2f566-d9f8-769c-9d32-8b8343cfadd1","text":"Scripted reply.","phase":"final_answer","memoryCitation":null,"delivery":null,"questions":null}');
INSERT INTO "items" VALUES('01a2f566-db0f-716c-b64d-423e58cc2426',2,'01a2f566-db7f-7bd2-8efd-a4cc97362112',1,'userMessage',1799413488512,1799413488514,'{"type":"userMessage","id":"01a2f566-db7f-7bd2-8efd-a4cc97362112","clientId":null,"content":[{"type":"text","text":"stored under agent-sdk-socket","text_elements":[]}]}');
INSERT INTO "items" VALUES('01a2f566-db0f-716c-b64d-423e58cc2426',2,'01a2f566-de0d-7a31-a771-d5d7e05a7e96',2,'agentMessage',1799413489165,1799413489226,'{"type":"agentMessage","id":"01a2f566-de0d-7a31-a771-d5d7e05a7e96","text":"Scripted reply.","phase":"final_answer","memoryCitation":null,"delivery":null,"questions":null}');
INSERT INTO "items" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d',3,'01a2f566-df54-7db1-9b23-0998a66353e9',1,'userMessage',1799413489493,1799413489495,'{"type":"userMessage","id":"01a2f566-df54-7db1-9b23-0998a66353e9","clientId":null,"content":[{"type":"text","text":"edit the notes","text_elements":[]}]}');
INSERT INTO "items" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d',3,'01a2f566-e16e-7557-9805-3009a7fe7b71',2,'reasoning',1799413490030,1799413490030,'{"type":"reasoning","id":"01a2f566-e16e-7557-9805-3009a7fe7b71","summary":["Read first."],"content":[]}');
INSERT INTO "items" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d',3,'01a2f566-e25a-7a10-8529-f62eb3739ef8',6,'agentMessage',1799413490266,1799413490277,'{"type":"agentMessage","id":"01a2f566-e25a-7a10-8529-f62eb3739ef8","text":"Edited the notes.","phase":"final_answer","memoryCitation":null,"delivery":null,"questions":null}');
INSERT INTO "items" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d',3,'toolu_9a55161d24b84baea3f4468165e837e0',4,'fileChange',1799413490104,1799413490143,'{"type":"fileChange","id":"toolu_9a55161d24b84baea3f4468165e837e0","changes":[{"path":"/tmp/claude-codex-stored-state/project/notes.txt","kind":{"type":"update","move_path":null},"diff":"@@ -1 +1 @@\n-before\n+after\n"}],"status":"completed"}');
INSERT INTO "items" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d',3,'toolu_41fa941cffdd41d6bb16d69be2393014',5,'commandExecution',1799413490165,1799413490241,'{"type":"commandExecution","id":"toolu_41fa941cffdd41d6bb16d69be2393014","command":"echo command-output","cwd":"/tmp/claude-codex-stored-state/project","processId":"claude:toolu_41fa941cffdd41d6bb16d69be2393014","source":"agent","status":"completed","commandActions":[{"type":"unknown","command":"echo command-output"}],"aggregatedOutput":"command-output","exitCode":0,"durationMs":69}');
INSERT INTO "items" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d',3,'toolu_9bbd1d867e3f4cada879a2ee2e61fb93',3,'commandExecution',1799413490030,1799413490062,'{"type":"commandExecution","id":"toolu_9bbd1d867e3f4cada879a2ee2e61fb93","command":"Read /tmp/claude-codex-stored-state/project/notes.txt","cwd":"/tmp/claude-codex-stored-state/project","processId":"claude:toolu_9bbd1d867e3f4cada879a2ee2e61fb93","source":"agent","status":"completed","commandActions":[{"type":"read","command":"Read /tmp/claude-codex-stored-state/project/notes.txt","name":"notes.txt","path":"/tmp/claude-codex-stored-state/project/notes.txt"}],"aggregatedOutput":"before\n","exitCode":0,"durationMs":25}');
INSERT INTO "items" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d',4,'01a2f566-e26d-752f-83af-8cfe873c3404',1,'userMessage',1799413490292,1799413490294,'{"type":"userMessage","id":"01a2f566-e26d-752f-83af-8cfe873c3404","clientId":null,"content":[{"type":"text","text":"delegate the count","text_elements":[]}]}');
INSERT INTO "items" VALUES('01a2f566-e2a7-764e-b670-879671eb9537',5,'01a2f566-e2a9-7a2a-bb19-b1ab42ad3612',1,'userMessage',1799413490345,1799413490347,'{"type":"userMessage","id":"01a2f566-e2a9-7a2a-bb19-b1ab42ad3612","clientId":null,"content":[{"type":"text","text":"count the lines","text_elements":[]}]}');
INSERT INTO "items" VALUES('01a2f566-e2a7-764e-b670-879671eb9537',5,'01a2f566-e2e2-73cf-8372-a950ed835daf',3,'agentMessage',1799413490402,1799413490433,'{"type":"agentMessage","id":"01a2f566-e2e2-73cf-8372-a950ed835daf","text":"One line.","phase":"final_answer","memoryCitation":null,"delivery":null,"questions":null}');
INSERT INTO "items" VALUES('01a2f566-e2a7-764e-b670-879671eb9537',5,'toolu_66425ed564044041be26f96e8327eb8f',2,'commandExecution',1799413490366,1799413490392,'{"type":"commandExecution","id":"toolu_66425ed564044041be26f96e8327eb8f","command":"wc -l notes.txt","cwd":"/tmp/claude-codex-stored-state/project","processId":"claude:toolu_66425ed564044041be26f96e8327eb8f","source":"agent","status":"completed","commandActions":[{"type":"read","command":"wc -l notes.txt","name":"notes.txt","path":"/tmp/claude-codex-stored-state/project/notes.txt"}],"aggregatedOutput":"1 notes.txt","exitCode":0,"durationMs":26}');
INSERT INTO "items" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d',4,'01a2f566-e2af-7b70-b21c-3cc85046c3a7',6,'collabAgentToolCall',1799413490351,1799413490440,'{"type":"collabAgentToolCall","id":"01a2f566-e2af-7b70-b21c-3cc85046c3a7","tool":"wait","status":"completed","senderThreadId":"01a2f566-df0e-75ec-8115-fe0f36919d2d","receiverThreadIds":["01a2f566-e2a7-764e-b670-879671eb9537"],"prompt":null,"model":null,"reasoningEffort":null,"agentsStates":{"01a2f566-e2a7-764e-b670-879671eb9537":{"status":"completed","message":null}}}');
INSERT INTO "items" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d',4,'01a2f566-e2af-7aa1-88ce-6305937a2e2c',3,'subAgentActivity',1799413490351,1799413490351,'{"type":"subAgentActivity","id":"01a2f566-e2af-7aa1-88ce-6305937a2e2c","kind":"started","agentThreadId":"01a2f566-e2a7-764e-b670-879671eb9537","agentPath":"/root/count"}');
INSERT INTO "items" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d',4,'01a2f566-e308-7b70-90c0-7bba677c0f6e',5,'subAgentActivity',1799413490440,1799413490440,'{"type":"subAgentActivity","id":"01a2f566-e308-7b70-90c0-7bba677c0f6e","kind":"completed","agentThreadId":"01a2f566-e2a7-764e-b670-879671eb9537","agentPath":"/root/count"}');
INSERT INTO "items" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d',4,'01a2f566-e316-7899-9ef1-a7874bb8c31f',7,'agentMessage',1799413490454,1799413490463,'{"type":"agentMessage","id":"01a2f566-e316-7899-9ef1-a7874bb8c31f","text":"Delegated.","phase":"final_answer","memoryCitation":null,"delivery":null,"questions":null}');
INSERT INTO "items" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d',4,'01a2f566-e2af-7914-9932-8253f150a3b7',2,'collabAgentToolCall',1799413490351,1799413490351,'{"type":"collabAgentToolCall","id":"01a2f566-e2af-7914-9932-8253f150a3b7","tool":"spawnAgent","status":"completed","senderThreadId":"01a2f566-df0e-75ec-8115-fe0f36919d2d","receiverThreadIds":["01a2f566-e2a7-764e-b670-879671eb9537"],"prompt":"count the lines","model":"sonnet","reasoningEffort":null,"agentsStates":{"01a2f566-e2a7-764e-b670-879671eb9537":{"status":"running","message":null}}}');
INSERT INTO "items" VALUES('01a2f566-e338-7d57-8885-d2f2c5f29b7c',6,'01a2f566-df54-7db1-9b23-0998a66353e9',1,'userMessage',1799413489493,1799413489495,'{"type":"userMessage","id":"01a2f566-df54-7db1-9b23-0998a66353e9","clientId":null,"content":[{"type":"text","text":"edit the notes","text_elements":[]}]}');
INSERT INTO "items" VALUES('01a2f566-e338-7d57-8885-d2f2c5f29b7c',6,'01a2f566-e16e-7557-9805-3009a7fe7b71',2,'reasoning',1799413490030,1799413490030,'{"type":"reasoning","id":"01a2f566-e16e-7557-9805-3009a7fe7b71","summary":["Read first."],"content":[]}');
INSERT INTO "items" VALUES('01a2f566-e338-7d57-8885-d2f2c5f29b7c',6,'01a2f566-e25a-7a10-8529-f62eb3739ef8',6,'agentMessage',1799413490266,1799413490277,'{"type":"agentMessage","id":"01a2f566-e25a-7a10-8529-f62eb3739ef8","text":"Edited the notes.","phase":"final_answer","memoryCitation":null,"delivery":null,"questions":null}');
INSERT INTO "items" VALUES('01a2f566-e338-7d57-8885-d2f2c5f29b7c',6,'toolu_41fa941cffdd41d6bb16d69be2393014',5,'commandExecution',1799413490165,1799413490241,'{"type":"commandExecution","id":"toolu_41fa941cffdd41d6bb16d69be2393014","command":"echo command-output","cwd":"/tmp/claude-codex-stored-state/project","processId":"claude:toolu_41fa941cffdd41d6bb16d69be2393014","source":"agent","status":"completed","commandActions":[{"type":"unknown","command":"echo command-output"}],"aggregatedOutput":"command-output","exitCode":0,"durationMs":69}');
INSERT INTO "items" VALUES('01a2f566-e338-7d57-8885-d2f2c5f29b7c',6,'toolu_9a55161d24b84baea3f4468165e837e0',4,'fileChange',1799413490104,1799413490143,'{"type":"fileChange","id":"toolu_9a55161d24b84baea3f4468165e837e0","changes":[{"path":"/tmp/claude-codex-stored-state/project/notes.txt","kind":{"type":"update","move_path":null},"diff":"@@ -1 +1 @@\n-before\n+after\n"}],"status":"completed"}');
INSERT INTO "items" VALUES('01a2f566-e338-7d57-8885-d2f2c5f29b7c',6,'toolu_9bbd1d867e3f4cada879a2ee2e61fb93',3,'commandExecution',1799413490030,1799413490062,'{"type":"commandExecution","id":"toolu_9bbd1d867e3f4cada879a2ee2e61fb93","command":"Read /tmp/claude-codex-stored-state/project/notes.txt","cwd":"/tmp/claude-codex-stored-state/project","processId":"claude:toolu_9bbd1d867e3f4cada879a2ee2e61fb93","source":"agent","status":"completed","commandActions":[{"type":"read","command":"Read /tmp/claude-codex-stored-state/project/notes.txt","name":"notes.txt","path":"/tmp/claude-codex-stored-state/project/notes.txt"}],"aggregatedOutput":"before\n","exitCode":0,"durationMs":25}');
INSERT INTO "items" VALUES('01a2f566-e338-7d57-8885-d2f2c5f29b7c',7,'01a2f566-e35c-7f19-986c-a1524235ce84',1,'userMessage',1799413490525,1799413490527,'{"type":"userMessage","id":"01a2f566-e35c-7f19-986c-a1524235ce84","clientId":null,"content":[{"type":"text","text":"continue in the fork","text_elements":[]}]}');
INSERT INTO "items" VALUES('01a2f566-e338-7d57-8885-d2f2c5f29b7c',7,'01a2f566-e486-7f4a-925d-e744764eaf74',2,'agentMessage',1799413490822,1799413490833,'{"type":"agentMessage","id":"01a2f566-e486-7f4a-925d-e744764eaf74","text":"Scripted reply.","phase":"final_answer","memoryCitation":null,"delivery":null,"questions":null}');
INSERT INTO "items" VALUES('01a2f566-e4a0-7cf5-8e5b-7f05d36cdd72',8,'01a2f566-df54-7db1-9b23-0998a66353e9',1,'userMessage',1799413489493,1799413489495,'{"type":"userMessage","id":"01a2f566-df54-7db1-9b23-0998a66353e9","clientId":null,"content":[{"type":"text","text":"edit the notes","text_elements":[]}]}');
INSERT INTO "items" VALUES('01a2f566-e4a0-7cf5-8e5b-7f05d36cdd72',8,'01a2f566-e16e-7557-9805-3009a7fe7b71',2,'reasoning',1799413490030,1799413490030,'{"type":"reasoning","id":"01a2f566-e16e-7557-9805-3009a7fe7b71","summary":["Read first."],"content":[]}');
INSERT INTO "items" VALUES('01a2f566-e4a0-7cf5-8e5b-7f05d36cdd72',8,'01a2f566-e25a-7a10-8529-f62eb3739ef8',6,'agentMessage',1799413490266,1799413490277,'{"type":"agentMessage","id":"01a2f566-e25a-7a10-8529-f62eb3739ef8","text":"Edited the notes.","phase":"final_answer","memoryCitation":null,"delivery":null,"questions":null}');
INSERT INTO "items" VALUES('01a2f566-e4a0-7cf5-8e5b-7f05d36cdd72',8,'toolu_41fa941cffdd41d6bb16d69be2393014',5,'commandExecution',1799413490165,1799413490241,'{"type":"commandExecution","id":"toolu_41fa941cffdd41d6bb16d69be2393014","command":"echo command-output","cwd":"/tmp/claude-codex-stored-state/project","processId":"claude:toolu_41fa941cffdd41d6bb16d69be2393014","source":"agent","status":"completed","commandActions":[{"type":"unknown","command":"echo command-output"}],"aggregatedOutput":"command-output","exitCode":0,"durationMs":69}');
INSERT INTO "items" VALUES('01a2f566-e4a0-7cf5-8e5b-7f05d36cdd72',8,'toolu_9a55161d24b84baea3f4468165e837e0',4,'fileChange',1799413490104,1799413490143,'{"type":"fileChange","id":"toolu_9a55161d24b84baea3f4468165e837e0","changes":[{"path":"/tmp/claude-codex-stored-state/project/notes.txt","kind":{"type":"update","move_path":null},"diff":"@@ -1 +1 @@\n-before\n+after\n"}],"status":"completed"}');
INSERT INTO "items" VALUES('01a2f566-e4a0-7cf5-8e5b-7f05d36cdd72',8,'toolu_9bbd1d867e3f4cada879a2ee2e61fb93',3,'commandExecution',1799413490030,1799413490062,'{"type":"commandExecution","id":"toolu_9bbd1d867e3f4cada879a2ee2e61fb93","command":"Read /tmp/claude-codex-stored-state/project/notes.txt","cwd":"/tmp/claude-codex-stored-state/project","processId":"claude:toolu_9bbd1d867e3f4cada879a2ee2e61fb93","source":"agent","status":"completed","commandActions":[{"type":"read","command":"Read /tmp/claude-codex-stored-state/project/notes.txt","name":"notes.txt","path":"/tmp/claude-codex-stored-state/project/notes.txt"}],"aggregatedOutput":"before\n","exitCode":0,"durationMs":25}');
INSERT INTO "items" VALUES('01a2f566-e4b8-7d0c-8209-82d148f1ea91',9,'01a2f566-e4ec-77cd-8cb0-1b0888642f7f',1,'userMessage',1799413490926,1799413490930,'{"type":"userMessage","id":"01a2f566-e4ec-77cd-8cb0-1b0888642f7f","clientId":null,"content":[{"type":"text","text":"start a long answer","text_elements":[]}]}');
INSERT INTO "items" VALUES('01a2f566-e4b8-7d0c-8209-82d148f1ea91',9,'01a2f566-e6ba-7796-be0d-a37de30201dc',2,'agentMessage',1799413491386,1799413491410,'{"type":"agentMessage","id":"01a2f566-e6ba-7796-be0d-a37de30201dc","text":"Partial answer.","phase":null,"memoryCitation":null,"delivery":null,"questions":null}');
INSERT INTO "items" VALUES('01a2f566-e6df-743a-960c-dfa0297bd3de',10,'01a2f566-e725-7ee5-b91c-c3f5fc8aa8b1',1,'userMessage',1799413491495,1799413491497,'{"type":"userMessage","id":"01a2f566-e725-7ee5-b91c-c3f5fc8aa8b1","clientId":null,"content":[{"type":"text","text":"before the compaction","text_elements":[]}]}');
INSERT INTO "items" VALUES('01a2f566-e6df-743a-960c-dfa0297bd3de',10,'01a2f566-e873-70c0-80fb-c0d4000a6a17',2,'agentMessage',1799413491827,1799413491851,'{"type":"agentMessage","id":"01a2f566-e873-70c0-80fb-c0d4000a6a17","text":"Scripted reply.","phase":"final_answer","memoryCitation":null,"delivery":null,"questions":null}');
INSERT INTO "items" VALUES('01a2f566-e6df-743a-960c-dfa0297bd3de',11,'01a2f566-e8c9-7223-b488-c325ccb9c9e4',0,'contextCompaction',1799413491913,1799413491956,'{"type":"contextCompaction","id":"01a2f566-e8c9-7223-b488-c325ccb9c9e4"}');
INSERT INTO "items" VALUES('01a2f566-e6df-743a-960c-dfa0297bd3de',12,'01a2f566-e8ff-7435-a89d-9bbf9b840882',1,'userMessage',1799413491967,1799413491968,'{"type":"userMessage","id":"01a2f566-e8ff-7435-a89d-9bbf9b840882","clientId":null,"content":[{"type":"text","text":"after the compaction","text_elements":[]}]}');
INSERT INTO "items" VALUES('01a2f566-e6df-743a-960c-dfa0297bd3de',12,'01a2f566-e936-7179-9109-7fd70ca690be',2,'agentMessage',1799413492022,1799413492036,'{"type":"agentMessage","id":"01a2f566-e936-7179-9109-7fd70ca690be","text":"Scripted reply.","phase":"final_answer","memoryCitation":null,"delivery":null,"questions":null}');
INSERT INTO "items" VALUES('01a2f566-f254-7799-abcb-dcc83e8c3ed3',14,'01a2f566-f271-7378-9cc2-13889daefeef',0,'userMessage',1799413494385,1799413494385,'{"type":"userMessage","id":"01a2f566-f271-7378-9cc2-13889daefeef","clientId":null,"content":[{"type":"text","text":"typed in the terminal","text_elements":[]}]}');
INSERT INTO "items" VALUES('01a2f566-f254-7799-abcb-dcc83e8c3ed3',14,'01a2f566-f271-77af-9b74-2af7f499de0f',1,'agentMessage',1799413494385,1799413494385,'{"type":"agentMessage","id":"01a2f566-f271-77af-9b74-2af7f499de0f","text":"Scripted reply.","phase":"final_answer","memoryCitation":null,"delivery":null,"questions":null}');
CREATE TABLE migrations (owner TEXT PRIMARY KEY, version INT);
INSERT INTO "migrations" VALUES('core',1);
INSERT INTO "migrations" VALUES('message_queue',1);
INSERT INTO "migrations" VALUES('sidebar',1);
INSERT INTO "migrations" VALUES('usage',1);
INSERT INTO "migrations" VALUES('terminal',1);
INSERT INTO "migrations" VALUES('undo',1);
CREATE TABLE placements (
        thread_id TEXT PRIMARY KEY REFERENCES threads(id) ON DELETE CASCADE,
        project_id TEXT REFERENCES projects(id) ON DELETE SET NULL,
        section_id TEXT REFERENCES sections(id) ON DELETE SET NULL,
        position INTEGER,
        entered_at INTEGER,
        daybreak INTEGER
    );
INSERT INTO "placements" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d','01a2f566-f287-7d71-946b-e2ee1e83f395','01a2f566-f29f-7393-bdb4-da6dc5eb5e9d',1,1799413494449,NULL);
CREATE TABLE project_keys (key TEXT PRIMARY KEY, project_id TEXT NOT NULL);
INSERT INTO "project_keys" VALUES('k','01a2f566-f287-7d71-946b-e2ee1e83f395');
CREATE TABLE projects (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        roots TEXT NOT NULL,
        metadata TEXT NOT NULL,
        position INTEGER NOT NULL,
        created_at INTEGER NOT NULL,
        updated_at INTEGER NOT NULL
    );
INSERT INTO "projects" VALUES('01a2f566-f287-7d71-946b-e2ee1e83f395','Notes','[{"path":"/tmp/claude-codex-stored-state/project"}]','{}',0,1799413494413,1799413494413);
CREATE TABLE queued_messages (
        id TEXT PRIMARY KEY,
        thread_id TEXT NOT NULL REFERENCES threads(id) ON DELETE CASCADE,
        position INTEGER NOT NULL,
        body TEXT NOT NULL
    );
INSERT INTO "queued_messages" VALUES('01a2f566-e6c1-7569-bf0e-5f2959e98aa4','01a2f566-e4b8-7d0c-8209-82d148f1ea91',1,'{"id":"01a2f566-e6c1-7569-bf0e-5f2959e98aa4","input":[{"type":"text","text":"queued message","text_elements":[]}],"clientUserMessageId":"q"}');
CREATE TABLE read_states (
        thread_id TEXT PRIMARY KEY REFERENCES threads(id) ON DELETE CASCADE,
        revision TEXT NOT NULL,
        marked_unread INTEGER NOT NULL,
        first_unread INTEGER REFERENCES turns(seq) ON DELETE SET NULL
    );
INSERT INTO "read_states" VALUES('01a2f566-d76a-7ea1-ae82-37761be654bf','01a2f566-da15-714b-8aad-c9d6695dfca5',0,1);
INSERT INTO "read_states" VALUES('01a2f566-db0f-716c-b64d-423e58cc2426','01a2f566-de4b-72e0-8647-8ae2f52e15df',0,2);
INSERT INTO "read_states" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d','01a2f566-e322-760b-815b-5bd4a3affdfb',0,3);
INSERT INTO "read_states" VALUES('01a2f566-e2a7-764e-b670-879671eb9537','01a2f566-e304-7d3c-8ffd-c110c2048799',0,5);
INSERT INTO "read_states" VALUES('01a2f566-e338-7d57-8885-d2f2c5f29b7c','01a2f566-e495-76d6-bd4e-aebad8b7d081',0,7);
INSERT INTO "read_states" VALUES('01a2f566-e6df-743a-960c-dfa0297bd3de','01a2f566-e97b-780d-9fa6-e1d13b7250ee',0,10);
CREATE TABLE search_stale (seq INTEGER PRIMARY KEY);
PRAGMA writable_schema=ON;
INSERT INTO sqlite_master(type,name,tbl_name,rootpage,sql)VALUES('table','search_text','search_text',0,'CREATE VIRTUAL TABLE search_text USING fts5(text, tokenize = ''trigram case_sensitive 1'')');
CREATE TABLE 'search_text_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO "search_text_config" VALUES('version',4);
CREATE TABLE 'search_text_content'(id INTEGER PRIMARY KEY, c0);
INSERT INTO "search_text_content" VALUES(1,'stored under sdkscripted reply.');
INSERT INTO "search_text_content" VALUES(2,'stored under agent-sdk-socketscripted reply.');
INSERT INTO "search_text_content" VALUES(3,'notes über allesedit the notesedited the notes.');
INSERT INTO "search_text_content" VALUES(4,'delegate the countdelegated.');
INSERT INTO "search_text_content" VALUES(5,'countcount the linesone line.');
INSERT INTO "search_text_content" VALUES(6,'edit the notesedited the notes.');
INSERT INTO "search_text_content" VALUES(7,'continue in the forkscripted reply.');
INSERT INTO "search_text_content" VALUES(8,'edit the notesedited the notes.');
INSERT INTO "search_text_content" VALUES(9,'start a long answerpartial answer.');
INSERT INTO "search_text_content" VALUES(10,'before the compactionscripted reply.');
INSERT INTO "search_text_content" VALUES(12,'after the compactionscripted reply.');
INSERT INTO "search_text_content" VALUES(14,'typed in the terminalscripted reply.');
CREATE TABLE 'search_text_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO "search_text_data" VALUES(1,X'0C832F');
INSERT INTO "search_text_data" VALUES(10,X'000000000105050005010101020101030101040101050101');
INSERT INTO "search_text_data" VALUES(137438953473,X'000000ED04301F7363010212010320726501021B0202736401020E0202756E01020801032E1F1F0102210103637269010214010364207201021A0301750102070202657201020B02026B1F0102100103656420010406150202706C01021D0202722001020C010369707401021601036B1F7301021101036C792E01021F01036E646501020A01036F72650102040103706C7901021E02027465010217010372207301020D0202656401020503017001021C0202697001021501037363720102130202646B01020F0202746F010202010374656401021802026F720102030103756E640102090103792E1F01022004080807070808080607070907070808080808080708070607080707080708');
INSERT INTO "search_text_data" VALUES(274877906945,X'000002A204301F636F050207020265640302100202736302021F010320616702020E0202636F04020E02026C6905021102026E6F03040A1302027265020228020274680304061301020A01020D0202756E02020801032D736402021403016F02021801032E1F1F02022E010221010361676502020F020274650402070103636B6502021B02026F7504020F010402080202726902022101036420720202270301740302160301750202070202656C04020203017202020B020269740304031102026B2D020216010365206304020D03016C05021003016E030409130301740402090202642002040622010215030169030402110202676104020502026C6504020302026E740202110202706C02022A0202722002020C0202731F03020E02021503012E03021F0202741F02021D01036761740402060202656E02021001036865200304081301020C01020F0103696E65050213020270740202230202742003020403016503021301036B2D730202170202657402021C01036C65670402040202696E0502120202792E02022C01036E646502020A0202657305021402026F7403040B130202741F04021201020503012005020B03012D02021201036F636B02021A020272650202040202746503040C130202756E040210010403080103706C7902022B02027465020224010372206102020D02026564020205030170020229020269700202220103731F1F05021603016503020F02022E1F030220020263720202200202646B02021502026F630202190202746F0202020103741F1F04021303016305020603017302021E0202207403020502020C02022D730202130202652004020803016402022501021403017303040D13020268650304071301020B01020E02026F720202030103756E64020209030174040211010404080103792E1F02022D0408070708070708070E0708060B0807080B0708060607060807080607060B0707070707070A060708070F0807070608070807070807080A06060807080B080708070607080607070707070806060A070709070E07080A');
INSERT INTO "search_text_data" VALUES(412316860417,X'000003C204301F636F050307020264650402140202656406021002021002026F6E0502170202706109021502027363070216010320612009020703016E09040E110202636F04030E0202666F0702110202696E07020A02026C690505110C03016F09020902026E6F06040A1302040A130202726507021F0202746804030A01030D0104061301020D0104061301032E1F1F04021E010220010221010225010221010224010361206C09020802026C2009021B02026E7309040F11020272740904041502027465040507150103636F6E07020203017504030F0105020802027269070218010364207207021E03017406021602021602022E1F04021D0202656C04050215020269740604031102040311010365206304030D03016607021003016907020903016C0505100C03016E060409130204091303017404030902022E1F05021F0202642006021501021D01021503012E04021C0301690604021102040211020267610405051502026C65040503150202706C0702210202721F09021303012E0902220202731F05031501020E02020E03012E06021F02021F0103666F72070212010367206109020D0202617404050615010368652004030C01030F0104081301020F01040813010369616C09021A02026E2007020B0301650505130C0301750702060202707407021A0202742006020402020403016506021302021301036B1F7307021501036C206109021C02026567040504150202696E0505120C02026F6E09020A0202792E07022301036E207407020C0202652005021903012E05021E0301730503140202672009020C02026F7406040B1302040B1302027377090410110202741F04031201030503012005030B0301690702040202756507020701036F6E6505021803016709020B0301740702030202726B0702130202746506040C1302040C130202756E04031001050308010370617209021602026C790702220202746507021B0103721F7009021402022E1F090223020265700702200202697007021902026B1F070214020274200902050301690902180103731F1F050103016506020F02020F03016F05021602022E1F060220020220020263720702170202746109020202027765090411110103741F1F04010301630503060301640402130202206109020603017405030C010205020205020261720902030202652004030803016404021B02021401021C01021403017306040D1302040D130202686504030B01030E0104071301020E010407130202696109021903016E070205010375652007020802026E74040311010504080103776572090412110103792E1F0702240408070A070707080707070708060C0715170807080808080A07080907080C080606070B06070D060B08080707060D090808081608070706070A0908080808070708070606070C080A060607080606070C0B080707080707070707060709060A070708070606070C07070F0B150706080B09');
INSERT INTO "search_text_data" VALUES(549755813889,X'0000019804301F73630A0217020216010320636F0A020C02020B020272650A022002021F020274680A020802020701032E1F1F0A022602022501036163740A0211020210020266740C020201036265660A02020103636F6D0A020D02020C020272690A0219020218020274690A021202021101036420720A021F02021E01036520630A020B02020A0301740A0207020264200A021E02021D0202666F0A02030202706C0A0222020221020272200C02050103666F720A0204020274650C020301036865200A020A0202090103696F6E0A0214020213020270740A021B02021A01036C792E0A022402022301036D70610A020F02020E01036E1F730A021602021501036F6D700A020E02020D02026E1F0A0215020214020272650A020501037061630A021002020F02026C790A0223020222020274650A021C02021B01037220740C0206020265200A02060301700A0221020220020269700A021A02021901037363720A021802021701037465640A021D02021C0301720C0204020268650A02090202080202696F0A02130202120103792E1F0A0225020224040B0B0A0A0B0B07080B0A0A0B0B060A070A0708070B0B0A0B0B0B0B0A070B0A0A0807090A0B0B060A0A');
INSERT INTO "search_text_data" VALUES(687194767361,X'000001EA04301F656403051211020273630E0217010320616C03020C0202696E0E020702026E6F03051B13020272650E0220020274650E020E030168030517130B020A0203C3BC6203020701032E1F1F0303320B02260103616C1F0E021503016C03020D010362657203020901036372690E021901036420690E02060301720E021F0301740303270202697403051411010365206E03051A130301740E020D020264200303260B04051B030169030513110202706C0E02220202722003020A03016D0E02100202731F0305101103012003020503012E0303300103686520030519130B020C0103696E200E02080301610E0213020270740E021B0202742003031503016503032401036C1F730E02160202657303020F02026C6503020E0202792E0E022401036D696E0E021201036E20740E02090202616C0E021402026F740307021C1301036F74650307031C1301037065640E020402026C790E0223020274650E021C010372206103020B020265700E0221020269700E021A02026D690E02110103731F6503051111020320C3BC03020602022E1F030331020263720E02180103742074030316020265640303250B021D0301720E020F0301730307041C1302026865030518130B020B020279700E02020103792E1F0E0225020270650E02030104C3BC626503020804090708070807070A080B080608080806060809060B070707060806060C080607070608070707080807090A0807070807070709080707080A06080B070807');
CREATE TABLE 'search_text_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
INSERT INTO "search_text_docsize" VALUES(1,X'20');
INSERT INTO "search_text_docsize" VALUES(2,X'2D');
INSERT INTO "search_text_docsize" VALUES(3,X'31');
INSERT INTO "search_text_docsize" VALUES(4,X'1D');
INSERT INTO "search_text_docsize" VALUES(5,X'1F');
INSERT INTO "search_text_docsize" VALUES(6,X'20');
INSERT INTO "search_text_docsize" VALUES(7,X'24');
INSERT INTO "search_text_docsize" VALUES(8,X'20');
INSERT INTO "search_text_docsize" VALUES(9,X'23');
INSERT INTO "search_text_docsize" VALUES(10,X'25');
INSERT INTO "search_text_docsize" VALUES(12,X'24');
INSERT INTO "search_text_docsize" VALUES(14,X'25');
CREATE TABLE 'search_text_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO "search_text_idx" VALUES(1,X'',2);
INSERT INTO "search_text_idx" VALUES(2,X'',2);
INSERT INTO "search_text_idx" VALUES(3,X'',2);
INSERT INTO "search_text_idx" VALUES(4,X'',2);
INSERT INTO "search_text_idx" VALUES(5,X'',2);
INSERT INTO sqlite_master(type,name,tbl_name,rootpage,sql)VALUES('table','search_trigrams','search_trigrams',0,'CREATE VIRTUAL TABLE search_trigrams USING fts5vocab(search_text, instance)');
CREATE TABLE sections (id TEXT PRIMARY KEY, name TEXT NOT NULL, appearance TEXT NOT NULL);
INSERT INTO "sections" VALUES('01984de2-8f74-7c91-a3b2-5c5e937cf318','Pinned','null');
INSERT INTO "sections" VALUES('01a2f566-f29f-7393-bdb4-da6dc5eb5e9d','Later','null');
CREATE TABLE terminal_sessions (
        session TEXT PRIMARY KEY,
        -- Outlives its thread, which keeps a deleted chat hidden. Empty: the session is our own.
        -- Null: its chat went another way, having read it up to `read_to`.
        thread_id TEXT,
        path TEXT,
        listed_size INTEGER,
        title TEXT,
        read_to INTEGER NOT NULL DEFAULT 0,
        forked_at TEXT
    );
INSERT INTO "terminal_sessions" VALUES('b41fec59-62a8-427f-b993-f205c1adc0de','',NULL,NULL,NULL,0,NULL);
INSERT INTO "terminal_sessions" VALUES('60a3cd2e-67e6-420b-9dcb-2f46c1adc0de','',NULL,NULL,NULL,0,NULL);
INSERT INTO "terminal_sessions" VALUES('23fbed72-523e-4d83-a139-ad9ec1adc0de','',NULL,NULL,NULL,0,NULL);
INSERT INTO "terminal_sessions" VALUES('13f96d66-76ab-4e63-a9ff-470cc1adc0de','',NULL,NULL,NULL,0,NULL);
INSERT INTO "terminal_sessions" VALUES('780f6d0b-4f15-48cb-869a-fd7ec1adc0de','',NULL,NULL,NULL,0,NULL);
INSERT INTO "terminal_sessions" VALUES('2feb40e4-b347-4281-bbed-7d29c1adc0de','',NULL,NULL,NULL,0,NULL);
INSERT INTO "terminal_sessions" VALUES('2fabb518-ff0d-4a0a-a28d-f33997035bc5','01a2f566-f254-7799-abcb-dcc83e8c3ed3','/tmp/claude-codex-stored-state/home/.claude/projects/-tmp-claude-codex-stored-state-project/2fabb518-ff0d-4a0a-a28d-f33997035bc5.jsonl',{terminal_transcript_size},NULL,{terminal_transcript_size},NULL);
CREATE TABLE threads (
        id TEXT PRIMARY KEY,
        cwd TEXT NOT NULL,
        name TEXT,
        preview TEXT NOT NULL,
        created_at INTEGER NOT NULL,
        updated_at INTEGER NOT NULL,
        recency_at INTEGER NOT NULL,
        archived INTEGER NOT NULL,
        parent_id TEXT,
        originator TEXT,
        last_turn_id TEXT,
        record TEXT NOT NULL
    );
INSERT INTO "threads" VALUES('01a2f566-d76a-7ea1-ae82-37761be654bf','/tmp/claude-codex-stored-state/project',NULL,'stored under sdk',1799413487466,1799413488151,1799413487552,0,NULL,'test','01a2f566-d7c0-741e-822f-4420bda6b706','{"ephemeral":false,"internal":false,"forked_from_id":null,"source":"vscode","thread_source":null,"agent_nickname":null,"agent_role":null,"git_info":null,"backend":"claude","options":{"model":"sonnet","effort":null,"summary":null,"personality":null,"mode_instructions":null,"policy":{"approval":"on-request","sandbox":{"type":"workspaceWrite","writableRoots":[],"networkAccess":false,"excludeTmpdirEnvVar":false,"excludeSlashTmp":false},"reviewer":"user","profile":null,"roots":[],"plan":false}},"base_instructions":null,"developer_instructions":null,"usage":{"total":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000},"checkpoint":{"session":"b41fec59-62a8-427f-b993-f205c1adc0de","at":"0b0e1150-0611-4194-9818-a95e789419ff","backend":"claude"},"branched":false,"data":{"routed_model":"sonnet"}}');
INSERT INTO "threads" VALUES('01a2f566-db0f-716c-b64d-423e58cc2426','/tmp/claude-codex-stored-state/project',NULL,'stored under agent-sdk-socket',1799413488399,1799413489234,1799413488512,1,NULL,'test','01a2f566-db80-73b0-b120-9b9d7419b5c8','{"ephemeral":false,"internal":false,"forked_from_id":null,"source":"vscode","thread_source":null,"agent_nickname":null,"agent_role":null,"git_info":null,"backend":"claude","options":{"model":"sonnet","effort":null,"summary":null,"personality":null,"mode_instructions":null,"policy":{"approval":"on-request","sandbox":{"type":"workspaceWrite","writableRoots":[],"networkAccess":false,"excludeTmpdirEnvVar":false,"excludeSlashTmp":false},"reviewer":"user","profile":null,"roots":[],"plan":false}},"base_instructions":null,"developer_instructions":null,"usage":{"total":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000},"checkpoint":{"session":"60a3cd2e-67e6-420b-9dcb-2f46c1adc0de","at":"5355014b-c5cb-4617-a506-5f4b45dbe10a","backend":"claude"},"branched":false,"data":{"routed_model":"sonnet"}}');
INSERT INTO "threads" VALUES('01a2f566-df0e-75ec-8115-fe0f36919d2d','/tmp/claude-codex-stored-state/project','Notes über alles','edit the notes',1799413489422,1799413490466,1799413490292,0,NULL,'test','01a2f566-e272-70de-9e9f-5afe94c3f28f','{"ephemeral":false,"internal":false,"forked_from_id":null,"source":"vscode","thread_source":null,"agent_nickname":null,"agent_role":null,"git_info":null,"backend":"claude","options":{"model":"sonnet","effort":null,"summary":null,"personality":null,"mode_instructions":null,"policy":{"approval":"never","sandbox":{"type":"dangerFullAccess"},"reviewer":"user","profile":null,"roots":[],"plan":false}},"base_instructions":null,"developer_instructions":null,"usage":{"total":{"inputTokens":1000,"cachedInputTokens":160,"cacheWriteInputTokens":40,"outputTokens":80,"reasoningOutputTokens":0,"totalTokens":1080},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000},"checkpoint":{"session":"23fbed72-523e-4d83-a139-ad9ec1adc0de","at":"af2edb0b-ba8d-4788-b9c5-bdb0b5751940","backend":"claude"},"branched":false,"data":{"routed_model":"sonnet","claude_working_agents":{}}}');
INSERT INTO "threads" VALUES('01a2f566-e2a7-764e-b670-879671eb9537','/tmp/claude-codex-stored-state/project','Count','Count',1799413490343,1799413490437,1799413490345,0,'01a2f566-df0e-75ec-8115-fe0f36919d2d','test','01a2f566-e2a9-7ad4-9240-f9ddb0cca88a','{"ephemeral":false,"internal":false,"forked_from_id":null,"source":{"subAgent":{"thread_spawn":{"parent_thread_id":"01a2f566-df0e-75ec-8115-fe0f36919d2d","depth":1,"agent_path":null,"agent_nickname":"Count","agent_role":"general-purpose"}}},"thread_source":"subagent","agent_nickname":"Count","agent_role":"general-purpose","git_info":null,"backend":"claude","options":{"model":"sonnet","effort":null,"summary":null,"personality":null,"mode_instructions":null,"policy":{"approval":"never","sandbox":{"type":"dangerFullAccess"},"reviewer":"user","profile":null,"roots":[],"plan":false}},"base_instructions":null,"developer_instructions":null,"usage":null,"checkpoint":null,"branched":false,"data":{"claude_agent":{"id":"af42844351b8a801a","path":"/root/count"}}}');
INSERT INTO "threads" VALUES('01a2f566-e338-7d57-8885-d2f2c5f29b7c','/tmp/claude-codex-stored-state/project',NULL,'edit the notes',1799413490488,1799413490838,1799413490525,0,NULL,'test','01a2f566-e35d-7734-a8b7-1f236c7251a1','{"ephemeral":false,"internal":false,"forked_from_id":"01a2f566-df0e-75ec-8115-fe0f36919d2d","source":"vscode","thread_source":null,"agent_nickname":null,"agent_role":null,"git_info":null,"backend":"claude","options":{"model":"sonnet","effort":null,"summary":null,"personality":null,"mode_instructions":null,"policy":{"approval":"never","sandbox":{"type":"dangerFullAccess"},"reviewer":"user","profile":null,"roots":[],"plan":false}},"base_instructions":null,"developer_instructions":null,"usage":{"total":{"inputTokens":625,"cachedInputTokens":100,"cacheWriteInputTokens":25,"outputTokens":50,"reasoningOutputTokens":0,"totalTokens":675},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000},"checkpoint":{"session":"13f96d66-76ab-4e63-a9ff-470cc1adc0de","at":"5fbf1280-48ce-4b0f-aa30-049ffcda7851","backend":"claude"},"branched":false,"data":{"routed_model":"sonnet"}}');
INSERT INTO "threads" VALUES('01a2f566-e4a0-7cf5-8e5b-7f05d36cdd72','/tmp/claude-codex-stored-state/project',NULL,'edit the notes',1799413490848,1799413490848,1799413490848,0,NULL,'test','01a2f566-df55-7f5e-b771-42be76a8bef0','{"ephemeral":false,"internal":false,"forked_from_id":"01a2f566-df0e-75ec-8115-fe0f36919d2d","source":"vscode","thread_source":null,"agent_nickname":null,"agent_role":null,"git_info":null,"backend":"claude","options":{"model":"sonnet","effort":null,"summary":null,"personality":null,"mode_instructions":null,"policy":{"approval":"never","sandbox":{"type":"dangerFullAccess"},"reviewer":"user","profile":null,"roots":[],"plan":false}},"base_instructions":null,"developer_instructions":null,"usage":{"total":{"inputTokens":500,"cachedInputTokens":80,"cacheWriteInputTokens":20,"outputTokens":40,"reasoningOutputTokens":0,"totalTokens":540},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000},"checkpoint":{"session":"23fbed72-523e-4d83-a139-ad9ec1adc0de","at":"2ffb127b-60c2-4563-a785-85abed93a3cc","backend":"claude"},"branched":true,"data":{"routed_model":"sonnet"}}');
INSERT INTO "threads" VALUES('01a2f566-e4b8-7d0c-8209-82d148f1ea91','/tmp/claude-codex-stored-state/project',NULL,'start a long answer',1799413490872,1799413491410,1799413490926,0,NULL,'test','01a2f566-e4ee-7a75-81fa-b429d7845138','{"ephemeral":false,"internal":false,"forked_from_id":null,"source":"vscode","thread_source":null,"agent_nickname":null,"agent_role":null,"git_info":null,"backend":"claude","options":{"model":"sonnet","effort":null,"summary":null,"personality":null,"mode_instructions":null,"policy":{"approval":"never","sandbox":{"type":"dangerFullAccess"},"reviewer":"user","profile":null,"roots":[],"plan":false}},"base_instructions":null,"developer_instructions":null,"usage":{"total":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":5,"reasoningOutputTokens":0,"totalTokens":130},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":1,"reasoningOutputTokens":0,"totalTokens":126},"modelContextWindow":1000000},"checkpoint":{"session":"780f6d0b-4f15-48cb-869a-fd7ec1adc0de","at":"2129357f-b3b5-4c09-93a1-2ea0b43995d6","backend":"claude"},"branched":false,"data":{"routed_model":"sonnet","goal":{"threadId":"01a2f566-e4b8-7d0c-8209-82d148f1ea91","status":"paused","tokenBudget":5000,"tokensUsed":0,"timeUsedSeconds":0,"createdAt":1799413491,"objective":"finish the notes","updatedAt":1799413491}}}');
INSERT INTO "threads" VALUES('01a2f566-e6df-743a-960c-dfa0297bd3de','/tmp/claude-codex-stored-state/project',NULL,'before the compaction',1799413491423,1799413492092,1799413492049,0,NULL,'test','01a2f566-e8ff-7b95-a530-ce05ec314882','{"ephemeral":false,"internal":false,"forked_from_id":null,"source":"vscode","thread_source":null,"agent_nickname":null,"agent_role":null,"git_info":null,"backend":"claude","options":{"model":"sonnet","effort":null,"summary":null,"personality":null,"mode_instructions":null,"policy":{"approval":"never","sandbox":{"type":"dangerFullAccess"},"reviewer":"user","profile":null,"roots":[],"plan":false}},"base_instructions":null,"developer_instructions":null,"usage":{"total":{"inputTokens":500,"cachedInputTokens":80,"cacheWriteInputTokens":20,"outputTokens":40,"reasoningOutputTokens":0,"totalTokens":540},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000},"checkpoint":{"session":"2feb40e4-b347-4281-bbed-7d29c1adc0de","at":"637c39ce-1379-44e3-962c-7b37e4ff33eb","backend":"claude"},"branched":true,"data":{"routed_model":"sonnet"}}');
INSERT INTO "threads" VALUES('01a2f566-f254-7799-abcb-dcc83e8c3ed3','/tmp/claude-codex-stored-state/project',NULL,'typed in the terminal',1799413492391,1799413492462,1799413492462,0,NULL,NULL,'01a2f566-f271-7224-a6f6-be7ef01bfe4e','{"ephemeral":false,"internal":false,"forked_from_id":null,"source":"cli","thread_source":null,"agent_nickname":null,"agent_role":null,"git_info":{"sha":null,"branch":null,"originUrl":null},"backend":"agent-sdk-sidecar","options":{"model":"sonnet","effort":null,"summary":null,"personality":null,"mode_instructions":null,"policy":{"approval":"on-request","sandbox":{"type":"workspaceWrite","writableRoots":[],"networkAccess":false,"excludeTmpdirEnvVar":false,"excludeSlashTmp":false},"reviewer":"user","profile":null,"roots":[],"plan":false}},"base_instructions":null,"developer_instructions":null,"usage":null,"checkpoint":{"session":"2fabb518-ff0d-4a0a-a28d-f33997035bc5","at":"1188c53c-6fdb-4b0e-b152-13eb9ce920a8","backend":"agent-sdk-sidecar"},"branched":false,"data":{}}');
CREATE TABLE turns (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        thread_id TEXT NOT NULL REFERENCES threads(id) ON DELETE CASCADE,
        id TEXT NOT NULL,
        header TEXT NOT NULL,
        checkpoint TEXT,
        usage TEXT,
        owner TEXT,
        UNIQUE (thread_id, id)
    );
INSERT INTO "turns" VALUES(1,'01a2f566-d76a-7ea1-ae82-37761be654bf','01a2f566-d7c0-741e-822f-4420bda6b706','{"id":"01a2f566-d7c0-741e-822f-4420bda6b706","rootTurnId":"01a2f566-d7c0-741e-822f-4420bda6b706","items":[],"itemsView":"notLoaded","status":"completed","error":null,"startedAt":1799413487,"completedAt":1799413488,"durationMs":599}','{"session":"b41fec59-62a8-427f-b993-f205c1adc0de","at":"0b0e1150-0611-4194-9818-a95e789419ff","backend":"claude"}','{"total":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000}',NULL);
INSERT INTO "turns" VALUES(2,'01a2f566-db0f-716c-b64d-423e58cc2426','01a2f566-db80-73b0-b120-9b9d7419b5c8','{"id":"01a2f566-db80-73b0-b120-9b9d7419b5c8","rootTurnId":"01a2f566-db80-73b0-b120-9b9d7419b5c8","items":[],"itemsView":"notLoaded","status":"completed","error":null,"startedAt":1799413488,"completedAt":1799413489,"durationMs":722}','{"session":"60a3cd2e-67e6-420b-9dcb-2f46c1adc0de","at":"5355014b-c5cb-4617-a506-5f4b45dbe10a","backend":"claude"}','{"total":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000}',NULL);
INSERT INTO "turns" VALUES(3,'01a2f566-df0e-75ec-8115-fe0f36919d2d','01a2f566-df55-7f5e-b771-42be76a8bef0','{"id":"01a2f566-df55-7f5e-b771-42be76a8bef0","rootTurnId":"01a2f566-df55-7f5e-b771-42be76a8bef0","items":[],"itemsView":"notLoaded","status":"completed","error":null,"startedAt":1799413489,"completedAt":1799413490,"durationMs":786}','{"session":"23fbed72-523e-4d83-a139-ad9ec1adc0de","at":"2ffb127b-60c2-4563-a785-85abed93a3cc","backend":"claude"}','{"total":{"inputTokens":500,"cachedInputTokens":80,"cacheWriteInputTokens":20,"outputTokens":40,"reasoningOutputTokens":0,"totalTokens":540},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000}',NULL);
INSERT INTO "turns" VALUES(4,'01a2f566-df0e-75ec-8115-fe0f36919d2d','01a2f566-e272-70de-9e9f-5afe94c3f28f','{"id":"01a2f566-e272-70de-9e9f-5afe94c3f28f","rootTurnId":"01a2f566-e272-70de-9e9f-5afe94c3f28f","items":[],"itemsView":"notLoaded","status":"completed","error":null,"startedAt":1799413490,"completedAt":1799413490,"durationMs":174}','{"session":"23fbed72-523e-4d83-a139-ad9ec1adc0de","at":"af2edb0b-ba8d-4788-b9c5-bdb0b5751940","backend":"claude"}','{"total":{"inputTokens":1000,"cachedInputTokens":160,"cacheWriteInputTokens":40,"outputTokens":80,"reasoningOutputTokens":0,"totalTokens":1080},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000}',NULL);
INSERT INTO "turns" VALUES(5,'01a2f566-e2a7-764e-b670-879671eb9537','01a2f566-e2a9-7ad4-9240-f9ddb0cca88a','{"id":"01a2f566-e2a9-7ad4-9240-f9ddb0cca88a","rootTurnId":"01a2f566-e272-70de-9e9f-5afe94c3f28f","items":[],"itemsView":"notLoaded","status":"completed","error":null,"startedAt":1799413490,"completedAt":1799413490,"durationMs":92}','null','null',NULL);
INSERT INTO "turns" VALUES(6,'01a2f566-e338-7d57-8885-d2f2c5f29b7c','01a2f566-df55-7f5e-b771-42be76a8bef0','{"id":"01a2f566-df55-7f5e-b771-42be76a8bef0","rootTurnId":"01a2f566-df55-7f5e-b771-42be76a8bef0","items":[],"itemsView":"notLoaded","status":"completed","error":null,"startedAt":1799413489,"completedAt":1799413490,"durationMs":786}','{"session":"23fbed72-523e-4d83-a139-ad9ec1adc0de","at":"2ffb127b-60c2-4563-a785-85abed93a3cc","backend":"claude"}','{"total":{"inputTokens":500,"cachedInputTokens":80,"cacheWriteInputTokens":20,"outputTokens":40,"reasoningOutputTokens":0,"totalTokens":540},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000}',NULL);
INSERT INTO "turns" VALUES(7,'01a2f566-e338-7d57-8885-d2f2c5f29b7c','01a2f566-e35d-7734-a8b7-1f236c7251a1','{"id":"01a2f566-e35d-7734-a8b7-1f236c7251a1","rootTurnId":"01a2f566-e35d-7734-a8b7-1f236c7251a1","items":[],"itemsView":"notLoaded","status":"completed","error":null,"startedAt":1799413490,"completedAt":1799413490,"durationMs":313}','{"session":"13f96d66-76ab-4e63-a9ff-470cc1adc0de","at":"5fbf1280-48ce-4b0f-aa30-049ffcda7851","backend":"claude"}','{"total":{"inputTokens":625,"cachedInputTokens":100,"cacheWriteInputTokens":25,"outputTokens":50,"reasoningOutputTokens":0,"totalTokens":675},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000}',NULL);
INSERT INTO "turns" VALUES(8,'01a2f566-e4a0-7cf5-8e5b-7f05d36cdd72','01a2f566-df55-7f5e-b771-42be76a8bef0','{"id":"01a2f566-df55-7f5e-b771-42be76a8bef0","rootTurnId":"01a2f566-df55-7f5e-b771-42be76a8bef0","items":[],"itemsView":"notLoaded","status":"completed","error":null,"startedAt":1799413489,"completedAt":1799413490,"durationMs":786}','{"session":"23fbed72-523e-4d83-a139-ad9ec1adc0de","at":"2ffb127b-60c2-4563-a785-85abed93a3cc","backend":"claude"}','{"total":{"inputTokens":500,"cachedInputTokens":80,"cacheWriteInputTokens":20,"outputTokens":40,"reasoningOutputTokens":0,"totalTokens":540},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000}',NULL);
INSERT INTO "turns" VALUES(9,'01a2f566-e4b8-7d0c-8209-82d148f1ea91','01a2f566-e4ee-7a75-81fa-b429d7845138','{"id":"01a2f566-e4ee-7a75-81fa-b429d7845138","rootTurnId":"01a2f566-e4ee-7a75-81fa-b429d7845138","items":[],"itemsView":"notLoaded","status":"interrupted","error":null,"startedAt":1799413490,"completedAt":1799413491,"durationMs":484}','{"session":"780f6d0b-4f15-48cb-869a-fd7ec1adc0de","at":"2129357f-b3b5-4c09-93a1-2ea0b43995d6","backend":"claude"}','{"total":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":5,"reasoningOutputTokens":0,"totalTokens":130},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":1,"reasoningOutputTokens":0,"totalTokens":126},"modelContextWindow":1000000}',NULL);
INSERT INTO "turns" VALUES(10,'01a2f566-e6df-743a-960c-dfa0297bd3de','01a2f566-e727-71b5-a919-e11da0825d46','{"id":"01a2f566-e727-71b5-a919-e11da0825d46","rootTurnId":"01a2f566-e727-71b5-a919-e11da0825d46","items":[],"itemsView":"notLoaded","status":"completed","error":null,"startedAt":1799413491,"completedAt":1799413491,"durationMs":366}','{"session":"2feb40e4-b347-4281-bbed-7d29c1adc0de","at":"cc67dca5-4db0-4fb6-afc8-41add07b18cd","backend":"claude"}','{"total":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000}',NULL);
INSERT INTO "turns" VALUES(11,'01a2f566-e6df-743a-960c-dfa0297bd3de','01a2f566-e8a1-76d0-a879-9cca53f9a590','{"id":"01a2f566-e8a1-76d0-a879-9cca53f9a590","rootTurnId":"01a2f566-e8a1-76d0-a879-9cca53f9a590","items":[],"itemsView":"notLoaded","status":"completed","error":null,"startedAt":1799413491,"completedAt":1799413491,"durationMs":90}','{"session":"2feb40e4-b347-4281-bbed-7d29c1adc0de","at":"1e9bd1de-f57b-4b82-9ab4-d868666b44d0","backend":"claude"}','{"total":{"inputTokens":375,"cachedInputTokens":60,"cacheWriteInputTokens":15,"outputTokens":30,"reasoningOutputTokens":0,"totalTokens":405},"last":{"inputTokens":2561,"cachedInputTokens":0,"cacheWriteInputTokens":0,"outputTokens":0,"reasoningOutputTokens":0,"totalTokens":2561},"modelContextWindow":1000000}',NULL);
INSERT INTO "turns" VALUES(12,'01a2f566-e6df-743a-960c-dfa0297bd3de','01a2f566-e8ff-7b95-a530-ce05ec314882','{"id":"01a2f566-e8ff-7b95-a530-ce05ec314882","rootTurnId":"01a2f566-e8ff-7b95-a530-ce05ec314882","items":[],"itemsView":"notLoaded","status":"completed","error":null,"startedAt":1799413491,"completedAt":1799413492,"durationMs":71}','{"session":"2feb40e4-b347-4281-bbed-7d29c1adc0de","at":"637c39ce-1379-44e3-962c-7b37e4ff33eb","backend":"claude"}','{"total":{"inputTokens":500,"cachedInputTokens":80,"cacheWriteInputTokens":20,"outputTokens":40,"reasoningOutputTokens":0,"totalTokens":540},"last":{"inputTokens":125,"cachedInputTokens":20,"cacheWriteInputTokens":5,"outputTokens":10,"reasoningOutputTokens":0,"totalTokens":135},"modelContextWindow":1000000}',NULL);
INSERT INTO "turns" VALUES(14,'01a2f566-f254-7799-abcb-dcc83e8c3ed3','01a2f566-f271-7224-a6f6-be7ef01bfe4e','{"id":"01a2f566-f271-7224-a6f6-be7ef01bfe4e","rootTurnId":"01a2f566-f271-7224-a6f6-be7ef01bfe4e","items":[],"itemsView":"notLoaded","status":"completed","error":null,"startedAt":1799413492,"completedAt":1799413492,"durationMs":39}','{"session":"2fabb518-ff0d-4a0a-a28d-f33997035bc5","at":"1188c53c-6fdb-4b0e-b152-13eb9ce920a8","backend":"agent-sdk-sidecar"}','null',NULL);
CREATE TABLE undo_edits (
        seq INTEGER PRIMARY KEY,
        thread_id TEXT NOT NULL REFERENCES threads(id) ON DELETE CASCADE,
        turn_id TEXT NOT NULL,
        started_at INTEGER NOT NULL,
        label TEXT NOT NULL,
        path BLOB NOT NULL,
        digest_before TEXT,
        digest_after TEXT,
        content_before BLOB
    );
INSERT INTO "undo_edits" VALUES(1,'01a2f566-df0e-75ec-8115-fe0f36919d2d','01a2f566-df55-7f5e-b771-42be76a8bef0',1799413489493,'edit the notes',X'2F746D702F636C617564652D636F6465782D73746F7265642D73746174652F70726F6A6563742F6E6F7465732E747874','9160d4be34c8695bd172a76c7c7966587ea5a4d991ad22c87b2b91af54aa9ebb','7b9a72466d3960eb2aacccfc848939453490db0678bd4725def3f789b891c919',X'78014B4A4DCB2F4AE502000AF7027E');
INSERT INTO "undo_edits" VALUES(2,'01a2f566-e338-7d57-8885-d2f2c5f29b7c','01a2f566-df55-7f5e-b771-42be76a8bef0',1799413489493,'edit the notes',X'2F746D702F636C617564652D636F6465782D73746F7265642D73746174652F70726F6A6563742F6E6F7465732E747874','9160d4be34c8695bd172a76c7c7966587ea5a4d991ad22c87b2b91af54aa9ebb','7b9a72466d3960eb2aacccfc848939453490db0678bd4725def3f789b891c919',X'78014B4A4DCB2F4AE502000AF7027E');
INSERT INTO "undo_edits" VALUES(3,'01a2f566-e4a0-7cf5-8e5b-7f05d36cdd72','01a2f566-df55-7f5e-b771-42be76a8bef0',1799413489493,'edit the notes',X'2F746D702F636C617564652D636F6465782D73746F7265642D73746174652F70726F6A6563742F6E6F7465732E747874','9160d4be34c8695bd172a76c7c7966587ea5a4d991ad22c87b2b91af54aa9ebb','7b9a72466d3960eb2aacccfc848939453490db0678bd4725def3f789b891c919',X'78014B4A4DCB2F4AE502000AF7027E');
CREATE TABLE usage_limits (id INTEGER PRIMARY KEY CHECK (id = 1), info TEXT NOT NULL);
CREATE TABLE usage_tokens (
        day TEXT NOT NULL,
        thread_id TEXT NOT NULL,
        model TEXT NOT NULL,
        project TEXT NOT NULL,
        payer TEXT NOT NULL,
        input INTEGER NOT NULL,
        cache_read INTEGER NOT NULL,
        cache_write INTEGER NOT NULL,
        output INTEGER NOT NULL,
        cost_usd REAL NOT NULL,
        PRIMARY KEY (day, thread_id, model, project, payer)
    );
INSERT INTO "usage_tokens" VALUES('2027-01-08','01a2f566-d76a-7ea1-ae82-37761be654bf','claude-sonnet-5-6','/tmp/claude-codex-stored-state/project','API key',100,20,5,10,0.0003145);
INSERT INTO "usage_tokens" VALUES('2027-01-08','01a2f566-db0f-716c-b64d-423e58cc2426','claude-sonnet-5-6','/tmp/claude-codex-stored-state/project','API key',100,20,5,10,0.0003145);
INSERT INTO "usage_tokens" VALUES('2027-01-08','01a2f566-df0e-75ec-8115-fe0f36919d2d','claude-sonnet-5-6','/tmp/claude-codex-stored-state/project','API key',800,160,40,80,0.002516);
INSERT INTO "usage_tokens" VALUES('2027-01-08','01a2f566-e338-7d57-8885-d2f2c5f29b7c','claude-sonnet-5-6','/tmp/claude-codex-stored-state/project','API key',100,20,5,10,0.0003145);
INSERT INTO "usage_tokens" VALUES('2027-01-08','01a2f566-e4b8-7d0c-8209-82d148f1ea91','claude-sonnet-5-6','/tmp/claude-codex-stored-state/project','API key',100,20,5,5,0.0002645);
INSERT INTO "usage_tokens" VALUES('2027-01-08','01a2f566-e6df-743a-960c-dfa0297bd3de','claude-sonnet-5-6','/tmp/claude-codex-stored-state/project','API key',500,100,25,50,0.0015725000000000001);
CREATE TABLE usage_waits (
        thread_id TEXT PRIMARY KEY REFERENCES threads(id) ON DELETE CASCADE,
        turn_id TEXT NOT NULL,
        until INTEGER NOT NULL
    );
CREATE INDEX threads_by_creation ON threads (archived, created_at, id, cwd, parent_id);
CREATE INDEX threads_by_update ON threads (archived, updated_at, id, cwd, parent_id);
CREATE INDEX threads_by_recency ON threads (archived, recency_at, id, cwd, parent_id);
CREATE INDEX threads_by_parent ON threads (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX turns_by_thread ON turns (thread_id, seq);
CREATE INDEX turns_running ON turns (owner) WHERE owner IS NOT NULL;
CREATE INDEX items_in_order ON items (thread_id, turn_seq, position, type);
CREATE INDEX queued_in_order ON queued_messages (thread_id, position);
CREATE INDEX placements_by_project ON placements (project_id, thread_id);
CREATE INDEX placements_by_section ON placements (section_id, position);
CREATE INDEX attachments_by_thread ON attachments (thread_id, id);
CREATE INDEX read_states_by_turn ON read_states (first_unread);
CREATE INDEX threads_without_turns ON threads (name, preview, id) WHERE last_turn_id IS NULL;
CREATE TRIGGER search_item_added AFTER INSERT ON items
    WHEN new.type IN ('userMessage', 'agentMessage') BEGIN
        INSERT INTO search_stale VALUES (new.turn_seq) ON CONFLICT DO NOTHING;
    END;
CREATE TRIGGER search_item_changed AFTER UPDATE ON items
    WHEN old.type IN ('userMessage', 'agentMessage') OR new.type != old.type BEGIN
        INSERT INTO search_stale VALUES (new.turn_seq) ON CONFLICT DO NOTHING;
    END;
CREATE TRIGGER search_turn_added AFTER INSERT ON turns BEGIN
        INSERT INTO search_stale VALUES (new.seq) ON CONFLICT DO NOTHING;
    END;
CREATE TRIGGER search_turn_removed AFTER DELETE ON turns BEGIN
        INSERT INTO search_stale VALUES (old.seq) ON CONFLICT DO NOTHING;
    END;
CREATE TRIGGER search_thread_renamed AFTER UPDATE OF name ON threads
    WHEN new.name IS NOT old.name BEGIN
        INSERT INTO search_stale SELECT seq FROM turns WHERE thread_id = new.id
        ORDER BY seq LIMIT 1 ON CONFLICT DO NOTHING;
    END;
CREATE INDEX terminal_sessions_by_thread ON terminal_sessions (thread_id);
CREATE INDEX undo_edits_by_thread ON undo_edits (thread_id, started_at);
PRAGMA writable_schema=OFF;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('turns',14);
COMMIT;
