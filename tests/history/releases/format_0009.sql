BEGIN TRANSACTION;
CREATE TABLE psi_alert_log (
	id INTEGER NOT NULL, 
	incident INTEGER, 
	logged_at DATETIME NOT NULL, 
	author TEXT NOT NULL, 
	action VARCHAR(32) NOT NULL, 
	note TEXT NOT NULL, monitors TEXT, terms TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "psi_alert_log" VALUES(1,1,'2026-01-12 09:30:00.000000','psi-monitor','opened','period 2026-01-11',NULL,'{"period":"2026-01-11"}');
INSERT INTO "psi_alert_log" VALUES(2,1,'2026-01-12 09:30:00.000000','psi-monitor','rebaselined','period 2026-01-11',NULL,'{"period":"2026-01-11"}');
INSERT INTO "psi_alert_log" VALUES(3,2,'2026-01-13 09:30:00.000000','psi-monitor','opened','period 2026-01-12',NULL,'{"period":"2026-01-12"}');
INSERT INTO "psi_alert_log" VALUES(4,2,'2026-01-13 09:30:00.000000','risk-team','acknowledged','looking',NULL,'{"remark":"looking"}');
INSERT INTO "psi_alert_log" VALUES(5,NULL,'2026-01-13 09:30:00.000000','risk-team','silenced','* income from 2026-01-13 09:30 until 2026-01-20 09:30 UTC: known change','["loans"]','{"about":"income","until":"2026-01-20 09:30","remark":"known change"}');
INSERT INTO "psi_alert_log" VALUES(6,3,'2026-01-14 09:30:00.000000','psi-monitor','opened','period 2026-01-13',NULL,'{"period":"2026-01-13"}');
CREATE TABLE psi_approvals (
	monitor VARCHAR(128) NOT NULL, 
	factor VARCHAR(128) NOT NULL, 
	period_length VARCHAR(32) NOT NULL, 
	period_start DATE NOT NULL, 
	baseline_version INTEGER NOT NULL, 
	"plan" VARCHAR(32) NOT NULL, 
	counts TEXT NOT NULL, 
	PRIMARY KEY (monitor, factor, period_length, period_start, baseline_version)
);
INSERT INTO "psi_approvals" VALUES('loans','income','day','2026-01-11',1,'0c5815f65b7a9f98deb973d4d87d3cda','[8000.0,[157,300],[1490,3000],[0,0],[0,0]]');
INSERT INTO "psi_approvals" VALUES('loans','income','day','2026-01-12',1,'0c5815f65b7a9f98deb973d4d87d3cda','[8000.0,[157,300],[1490,3000],[0,0],[0,0]]');
INSERT INTO "psi_approvals" VALUES('loans','income','day','2026-01-13',1,'0c5815f65b7a9f98deb973d4d87d3cda','[8000.0,[153,300],[1490,3000],[0,0],[0,0]]');
CREATE TABLE psi_baseline_periods (
	monitor VARCHAR(128) NOT NULL, 
	factor VARCHAR(128) NOT NULL, 
	version INTEGER NOT NULL, 
	periods TEXT NOT NULL, 
	PRIMARY KEY (monitor, factor, version)
);
INSERT INTO "psi_baseline_periods" VALUES('loans','age',1,'{"2026-01-01":[[55,105,90,50,0,0],0,0,0,0,{}],"2026-01-02":[[50,109,117,24,0,0],0,0,0,0,{}],"2026-01-03":[[51,104,105,40,0,0],0,0,0,0,{}],"2026-01-04":[[39,109,101,51,0,0],0,0,0,0,{}],"2026-01-05":[[37,106,98,59,0,0],0,0,0,0,{}],"2026-01-06":[[49,112,96,43,0,0],0,0,0,0,{}],"2026-01-07":[[50,85,110,55,0,0],0,0,0,0,{}],"2026-01-08":[[52,117,99,32,0,0],0,0,0,0,{}],"2026-01-09":[[51,104,93,52,0,0],0,0,0,0,{}],"2026-01-10":[[48,91,115,46,0,0],0,0,0,0,{}]}');
INSERT INTO "psi_baseline_periods" VALUES('loans','income',1,'{"2026-01-01":[[54,64,60,62,60,0,0],0,0,0,153,{}],"2026-01-02":[[57,55,61,60,67,0,0],0,0,0,161,{}],"2026-01-03":[[62,71,54,60,53,0,0],0,0,0,141,{}],"2026-01-04":[[49,55,62,66,68,0,0],0,0,0,164,{}],"2026-01-05":[[63,62,65,49,61,0,0],0,0,0,141,{}],"2026-01-06":[[61,56,55,67,61,0,0],0,0,0,152,{}],"2026-01-07":[[65,64,55,61,55,0,0],0,0,0,143,{}],"2026-01-08":[[69,60,71,53,47,0,0],0,0,0,126,{}],"2026-01-09":[[58,55,58,73,56,0,0],0,0,0,150,{}],"2026-01-10":[[62,58,59,49,72,0,0],0,0,0,159,{}]}');
INSERT INTO "psi_baseline_periods" VALUES('loans','product',1,'{"2026-01-01":[[152,148,0,0],0,0,0,0,{}],"2026-01-02":[[164,136,0,0],0,0,0,0,{}],"2026-01-03":[[151,149,0,0],0,0,0,0,{}],"2026-01-04":[[148,152,0,0],0,0,0,0,{}],"2026-01-05":[[140,160,0,0],0,0,0,0,{}],"2026-01-06":[[143,157,0,0],0,0,0,0,{}],"2026-01-07":[[143,157,0,0],0,0,0,0,{}],"2026-01-08":[[148,152,0,0],0,0,0,0,{}],"2026-01-09":[[151,149,0,0],0,0,0,0,{}],"2026-01-10":[[154,146,0,0],0,0,0,0,{}]}');
INSERT INTO "psi_baseline_periods" VALUES('loans','',0,'{"day":{"2026-01-01":300,"2026-01-02":300,"2026-01-03":300,"2026-01-04":300,"2026-01-05":300,"2026-01-06":300,"2026-01-07":300,"2026-01-08":300,"2026-01-09":300,"2026-01-10":300}}');
INSERT INTO "psi_baseline_periods" VALUES('loans','age',2,'{"2026-01-01":[[102,198,0,0],0,0,0,0,{}],"2026-01-02":[[97,203,0,0],0,0,0,0,{}],"2026-01-03":[[102,198,0,0],0,0,0,0,{}],"2026-01-04":[[84,216,0,0],0,0,0,0,{}],"2026-01-05":[[82,218,0,0],0,0,0,0,{}],"2026-01-06":[[97,203,0,0],0,0,0,0,{}],"2026-01-07":[[94,206,0,0],0,0,0,0,{}],"2026-01-08":[[97,203,0,0],0,0,0,0,{}],"2026-01-09":[[91,209,0,0],0,0,0,0,{}],"2026-01-10":[[92,208,0,0],0,0,0,0,{}]}');
CREATE TABLE psi_baselines (
	monitor VARCHAR(128) NOT NULL, 
	factor VARCHAR(128) NOT NULL, 
	version INTEGER NOT NULL, 
	fingerprint VARCHAR(32) NOT NULL, 
	period_length VARCHAR(32) NOT NULL, 
	timezone VARCHAR(128) NOT NULL, 
	effective_from DATE, 
	origin VARCHAR(32) NOT NULL, 
	sample TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	author TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	binning TEXT NOT NULL, 
	counts TEXT NOT NULL, 
	segments TEXT NOT NULL, 
	points TEXT NOT NULL, sample_phrase TEXT, 
	PRIMARY KEY (monitor, factor, version)
);
INSERT INTO "psi_baselines" VALUES('loans','age',1,'ca6f189efe790d335606fcebd7871efb','day','UTC',NULL,'fitted','2026-01-01 to 2026-01-10','first run','psi-monitor','2026-01-12 09:30:00.000000','{"kind":"numeric","bins":[{"label":"<30","kind":"range","span":[null,[30.0,false]]},{"label":"30–40","kind":"range","span":[[30.0,false],[40.0,false]]},{"label":"40–50","kind":"range","span":[[40.0,false],[50.0,false]]},{"label":"≥50","kind":"range","span":[[50.0,false],null]},{"label":"(missing)","kind":"missing","missing":true},{"label":"(invalid)","kind":"invalid","rest":true}],"extent":[7.485615845034616,73.22999516644883],"cutoff":null}','[[482,1042,1024,452,0,0],0,0,0,0,{}]','{"channel":{"app":[[248,541,494,217,0,0],0,0,0,0,{}],"branch":[[234,501,530,235,0,0],0,0,0,0,{}]}}','{}','{"key":"term.range","values":{"start":"2026-01-01","end":"2026-01-10"}}');
INSERT INTO "psi_baselines" VALUES('loans','income',1,'2410eaa1301306ff5606fcebd7871efb','day','UTC',NULL,'fitted','2026-01-01 to 2026-01-10','first run','psi-monitor','2026-01-12 09:30:00.000000','{"kind":"numeric","bins":[{"label":"<5241","kind":"range","span":[null,[5241.227560530963,false]]},{"label":"5241–7047","kind":"range","span":[[5241.227560530963,false],[7046.630282204497,false]]},{"label":"7047–9102","kind":"range","span":[[7046.630282204497,false],[9101.939818188146,false]]},{"label":"9102–12212","kind":"range","span":[[9101.939818188146,false],[12212.239354208294,false]]},{"label":"≥12212","kind":"range","span":[[12212.239354208294,false],null]},{"label":"(missing)","kind":"missing","missing":true},{"label":"(invalid)","kind":"invalid","rest":true}],"extent":[1153.1921227582422,40820.95983336257],"cutoff":[8000.0,true]}','[[600,600,600,600,600,0,0],0,0,0,1490,{}]','{"channel":{"app":[[294,301,303,301,301,0,0],0,0,0,745,{}],"branch":[[306,299,297,299,299,0,0],0,0,0,745,{}]}}','{}','{"key":"term.range","values":{"start":"2026-01-01","end":"2026-01-10"}}');
INSERT INTO "psi_baselines" VALUES('loans','product',1,'f3bebd4dd2ccd70d5606fcebd7871efb','day','UTC',NULL,'fitted','2026-01-01 to 2026-01-10','first run','psi-monitor','2026-01-12 09:30:00.000000','{"kind":"categorical","bins":[{"label":"auto","kind":"category","categories":["auto"]},{"label":"cash","kind":"category","categories":["cash"]},{"label":"(other)","kind":"other","rest":true},{"label":"(missing)","kind":"missing","missing":true}],"extent":null,"cutoff":null}','[[1494,1506,0,0],0,0,0,0,{}]','{"channel":{"app":[[769,731,0,0],0,0,0,0,{}],"branch":[[725,775,0,0],0,0,0,0,{}]}}','{}','{"key":"term.range","values":{"start":"2026-01-01","end":"2026-01-10"}}');
INSERT INTO "psi_baselines" VALUES('loans','age',2,'ca6f189efe790d335606fcebd7871efb','day','UTC','2026-01-12','imported bins','2026-01-01 to 2026-01-10','新评分卡','risk-team','2026-01-12 09:30:00.000000','{"kind":"numeric","bins":[{"label":"<35","kind":"range","span":[null,[35.0,false]]},{"label":"≥35","kind":"range","span":[[35.0,false],null]},{"label":"(missing)","kind":"missing","missing":true},{"label":"(invalid)","kind":"invalid","rest":true}],"extent":[7.485615845034616,73.22999516644883],"cutoff":null}','[[938,2062,0,0],0,0,0,0,{}]','{"channel":{"app":[[485,1015,0,0],0,0,0,0,{}],"branch":[[453,1047,0,0],0,0,0,0,{}]}}','{"card":[-10.0,10.0,0.0,0.0]}','{"key":"term.range","values":{"start":"2026-01-01","end":"2026-01-10"}}');
CREATE TABLE psi_incidents (
	id INTEGER NOT NULL, 
	monitor VARCHAR(128) NOT NULL, 
	factor VARCHAR(128) NOT NULL, 
	segment_column VARCHAR(128) NOT NULL, 
	segment_value VARCHAR(128) NOT NULL, 
	kind VARCHAR(32) NOT NULL, 
	status VARCHAR(32) NOT NULL, 
	severity VARCHAR(32) NOT NULL, 
	first_period DATE NOT NULL, 
	last_period DATE NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "psi_incidents" VALUES(1,'loans','age','','','drift','closed','severe','2026-01-11','2026-01-11','{"id":1,"monitor":"loans","subject":{"topic":"drift","factor":"age","segment":["",""],"outcome":""},"lifecycle":{"status":"closed","kind":"drift","severity":"severe","since":"2026-01-11","through":"2026-01-11","verdict":"drift","checks":[],"psi":0.6363755928910124,"counts":[[9,46,125,120,0,0],0,0,2,0,{}],"reference":[[9,46,125,120,0,0],0,0,2,0,{}],"reference_period":"2026-01-11","reference_seen":"2026-01-11","level":null,"peak":0.6363755928910124,"is_subtle":false,"lag":0,"usual_rows":null,"held":null,"came_back":false,"cause":null,"breaches":["2026-01-11"],"streak":["2026-01-11"],"calm":[],"version":1,"ending":"rebaselined"},"handling":{"acknowledged":false,"accepted_until":null},"notified":{"notice":{"incident":1,"event":"opened","kind":"drift","severity":"severe","monitor":"loans","period":"2026-01-11","since":"2026-01-11","factor":"age","title":null,"factors":[],"cause":null,"segment":null,"verdict":"drift","comparison":"baseline","psi":0.6363755928910124,"previous_psi":null,"threshold":0.1,"rows":300,"usual_rows":null,"bins":[{"label":"<30","kind":"range","baseline_share":0.16066666666666668,"current_share":0.03,"drift_share":0.3445704650351213,"rank":2},{"label":"30–40","kind":"range","baseline_share":0.3473333333333333,"current_share":0.15333333333333332,"drift_share":0.24926807995324926,"rank":3},{"label":"40–50","kind":"range","baseline_share":0.3413333333333333,"current_share":0.4166666666666667,"drift_share":0.02360791754899841,"rank":4},{"label":"≥50","kind":"range","baseline_share":0.15066666666666667,"current_share":0.4,"drift_share":0.382553537462631,"rank":1}],"moves":[],"new_values":{},"findings":[],"jumps":[],"usual":null,"surge":null,"why":null,"error":null,"note":null,"models":[],"owners":[],"is_score":false,"is_segment_column":false,"approval":null,"decisions":null,"weight":0.0,"expected":null,"outcome":null,"problem":null,"evidence":null,"url":null},"on":"2026-01-12","counts":[[9,46,125,120,0,0],0,0,2,0,{}],"period":"2026-01-11","psi":0.6363755928910124,"waiting":null}}');
INSERT INTO "psi_incidents" VALUES(2,'loans','age','','','drift','open','severe','2026-01-12','2026-01-13','{"id":2,"monitor":"loans","subject":{"topic":"drift","factor":"age","segment":["",""],"outcome":""},"lifecycle":{"status":"open","kind":"drift","severity":"severe","since":"2026-01-12","through":"2026-01-13","verdict":"drift","checks":[],"psi":0.45543840105496614,"counts":[[20,280,0,0],0,0,2,0,{}],"reference":[[19,281,0,0],0,0,1,0,{}],"reference_period":"2026-01-12","reference_seen":"2026-01-13","level":null,"peak":0.475287670999425,"is_subtle":false,"lag":0,"usual_rows":null,"held":null,"came_back":false,"cause":null,"breaches":["2026-01-12","2026-01-13"],"streak":["2026-01-13"],"calm":[],"version":2,"ending":null},"handling":{"acknowledged":true,"accepted_until":null},"notified":{"notice":{"incident":2,"event":"ongoing","kind":"drift","severity":"severe","monitor":"loans","period":"2026-01-13","since":"2026-01-12","factor":"age","title":null,"factors":[],"cause":null,"segment":null,"verdict":"drift","comparison":"baseline","psi":0.45543840105496614,"previous_psi":null,"threshold":0.1,"rows":300,"usual_rows":null,"bins":[{"label":"<35","kind":"range","baseline_share":0.31266666666666665,"current_share":0.06666666666666667,"drift_share":0.8347482654165372,"rank":1},{"label":"≥35","kind":"range","baseline_share":0.6873333333333334,"current_share":0.9333333333333333,"drift_share":0.16525173458346284,"rank":2}],"moves":[],"new_values":{},"findings":[],"jumps":[],"usual":null,"surge":null,"why":null,"error":null,"note":null,"models":[],"owners":[],"is_score":false,"is_segment_column":false,"approval":null,"decisions":null,"weight":0.0,"expected":null,"outcome":null,"problem":null,"evidence":null,"url":null},"on":"2026-01-13","counts":[[19,281,0,0],0,0,1,0,{}],"period":"2026-01-12","psi":0.475287670999425,"waiting":null}}');
INSERT INTO "psi_incidents" VALUES(3,'loans','product','','','drift','open','severe','2026-01-13','2026-01-13','{"id":3,"monitor":"loans","subject":{"topic":"drift","factor":"product","segment":["",""],"outcome":""},"lifecycle":{"status":"open","kind":"drift","severity":"severe","since":"2026-01-13","through":"2026-01-13","verdict":"drift","checks":[],"psi":7.3203707770671835,"counts":[[0,134,166,0],0,0,0,0,{"车贷":166}],"reference":[[0,134,166,0],0,0,0,0,{"车贷":166}],"reference_period":"2026-01-13","reference_seen":"2026-01-13","level":null,"peak":7.3203707770671835,"is_subtle":false,"lag":0,"usual_rows":null,"held":null,"came_back":false,"cause":null,"breaches":["2026-01-13"],"streak":["2026-01-13"],"calm":[],"version":1,"ending":null},"handling":{"acknowledged":false,"accepted_until":null},"notified":{"notice":{"incident":3,"event":"opened","kind":"drift","severity":"severe","monitor":"loans","period":"2026-01-13","since":"2026-01-13","factor":"product","title":null,"factors":[],"cause":null,"segment":null,"verdict":"drift","comparison":"baseline","psi":7.3203707770671835,"previous_psi":null,"threshold":0.1,"rows":300,"usual_rows":null,"bins":[{"label":"auto","kind":"category","baseline_share":0.498,"current_share":0.0,"drift_share":0.38645420290684357,"rank":2},{"label":"cash","kind":"category","baseline_share":0.502,"current_share":0.44666666666666666,"drift_share":0.0008827753014735247,"rank":3},{"label":"(other)","kind":"other","baseline_share":0.0,"current_share":0.5533333333333333,"drift_share":0.6126630217916829,"rank":1}],"moves":[],"new_values":{"车贷":166},"findings":[],"jumps":[],"usual":null,"surge":null,"why":null,"error":null,"note":null,"models":[],"owners":[],"is_score":false,"is_segment_column":false,"approval":null,"decisions":null,"weight":0.0,"expected":null,"outcome":null,"problem":null,"evidence":null,"url":null},"on":"2026-01-14","counts":[[0,134,166,0],0,0,0,0,{"车贷":166}],"period":"2026-01-13","psi":7.3203707770671835,"waiting":null}}');
CREATE TABLE psi_marks (
	name VARCHAR(128) NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "psi_marks" VALUES('undated 1d1c0cae2e2f7c739a8843181a67ac8f','{"period":"2026-01-13","before":0,"rows":0}');
INSERT INTO "psi_marks" VALUES('judged with 3ec6a06c0ed14ebc865b341008079f52','"6b03fa3783ec6b77e48b565d4d9326e2"');
INSERT INTO "psi_marks" VALUES('all clear 6590c91986faea20dcaa8ef0a020d8d1','"2026-01-14"');
CREATE TABLE psi_monitors (
	monitor VARCHAR(128) NOT NULL, 
	left_out TEXT, 
	first_period DATE, 
	alert_cursor DATE, source VARCHAR(32), config_file TEXT, refused_files TEXT, 
	PRIMARY KEY (monitor)
);
INSERT INTO "psi_monitors" VALUES('loans','{}','2026-01-11','2026-01-13','848b76ee36ba94434c0eeeeb91a972dd','/srv/psi/psi.yaml','[]');
CREATE TABLE psi_outbox (
	id INTEGER NOT NULL, 
	channel VARCHAR(128) NOT NULL, 
	digest TEXT NOT NULL, 
	status VARCHAR(32) NOT NULL, 
	created_at DATETIME NOT NULL, 
	sent_at DATETIME, 
	attempts INTEGER NOT NULL, 
	error TEXT, 
	remaining TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "psi_outbox" VALUES(1,'hook','{"id":"msg_6e7e58809b184a04a30bb058f2b642f1","kind":"alert","created_at":"2026-01-12T09:30:00Z","language":"en","notices":[{"incident":1,"event":"opened","kind":"drift","severity":"severe","monitor":"loans","period":"2026-01-11","since":"2026-01-11","factor":"age","title":null,"factors":[],"cause":null,"segment":null,"verdict":"drift","comparison":"baseline","psi":0.6363755928910124,"previous_psi":null,"threshold":0.1,"rows":300,"usual_rows":null,"bins":[{"label":"<30","kind":"range","baseline_share":0.16066666666666668,"current_share":0.03,"drift_share":0.3445704650351213,"rank":2},{"label":"30–40","kind":"range","baseline_share":0.3473333333333333,"current_share":0.15333333333333332,"drift_share":0.24926807995324926,"rank":3},{"label":"40–50","kind":"range","baseline_share":0.3413333333333333,"current_share":0.4166666666666667,"drift_share":0.02360791754899841,"rank":4},{"label":"≥50","kind":"range","baseline_share":0.15066666666666667,"current_share":0.4,"drift_share":0.382553537462631,"rank":1}],"moves":[],"new_values":{},"findings":[],"jumps":[],"usual":null,"surge":null,"why":null,"error":null,"note":null,"models":[],"owners":[],"is_score":false,"is_segment_column":false,"approval":null,"decisions":null,"weight":0.0,"expected":null,"outcome":null,"problem":null,"evidence":null,"url":null}],"monitors":[],"mentions":[],"report_url":null}','sent','2026-01-12 09:30:00.000000','2027-01-04 18:17:52.000000',1,NULL,NULL);
INSERT INTO "psi_outbox" VALUES(2,'hook','{"id":"msg_e0c693178d7d47ca9195f72896ae64a4","kind":"alert","created_at":"2026-01-12T09:30:00Z","language":"en","notices":[{"incident":1,"event":"rebaselined","kind":"drift","severity":"severe","monitor":"loans","period":"2026-01-11","since":"2026-01-11","factor":"age","title":null,"factors":[],"cause":null,"segment":null,"verdict":"drift","comparison":"baseline","psi":0.6363755928910124,"previous_psi":null,"threshold":0.1,"rows":300,"usual_rows":null,"bins":[{"label":"<30","kind":"range","baseline_share":0.16066666666666668,"current_share":0.03,"drift_share":0.3445704650351213,"rank":2},{"label":"30–40","kind":"range","baseline_share":0.3473333333333333,"current_share":0.15333333333333332,"drift_share":0.24926807995324926,"rank":3},{"label":"40–50","kind":"range","baseline_share":0.3413333333333333,"current_share":0.4166666666666667,"drift_share":0.02360791754899841,"rank":4},{"label":"≥50","kind":"range","baseline_share":0.15066666666666667,"current_share":0.4,"drift_share":0.382553537462631,"rank":1}],"moves":[],"new_values":{},"findings":[],"jumps":[],"usual":null,"surge":null,"why":null,"error":null,"note":null,"models":[],"owners":[],"is_score":false,"is_segment_column":false,"approval":null,"decisions":null,"weight":0.0,"expected":null,"outcome":null,"problem":null,"evidence":null,"url":null}],"monitors":[],"mentions":[],"report_url":null}','sent','2026-01-12 09:30:00.000000','2027-01-04 18:17:53.000000',1,NULL,NULL);
INSERT INTO "psi_outbox" VALUES(3,'hook','{"id":"msg_50763e86794c4f2eb9362e4b8a82bd49","kind":"alert","created_at":"2026-01-13T09:30:00Z","language":"en","notices":[{"incident":2,"event":"opened","kind":"drift","severity":"severe","monitor":"loans","period":"2026-01-12","since":"2026-01-12","factor":"age","title":null,"factors":[],"cause":null,"segment":null,"verdict":"drift","comparison":"baseline","psi":0.475287670999425,"previous_psi":null,"threshold":0.1,"rows":300,"usual_rows":null,"bins":[{"label":"<35","kind":"range","baseline_share":0.31266666666666665,"current_share":0.06333333333333334,"drift_share":0.8376337312861184,"rank":1},{"label":"≥35","kind":"range","baseline_share":0.6873333333333334,"current_share":0.9366666666666666,"drift_share":0.1623662687138816,"rank":2}],"moves":[],"new_values":{},"findings":[],"jumps":[],"usual":null,"surge":null,"why":null,"error":null,"note":null,"models":[],"owners":[],"is_score":false,"is_segment_column":false,"approval":null,"decisions":null,"weight":0.0,"expected":null,"outcome":null,"problem":null,"evidence":null,"url":null}],"monitors":[],"mentions":[],"report_url":null}','sent','2026-01-13 09:30:00.000000','2027-01-04 18:17:53.000000',1,NULL,NULL);
INSERT INTO "psi_outbox" VALUES(4,'hook','{"id":"msg_b2eef4da8b2e4cdba510f7775736a83f","kind":"alert","created_at":"2026-01-14T09:30:00Z","language":"en","notices":[{"incident":3,"event":"opened","kind":"drift","severity":"severe","monitor":"loans","period":"2026-01-13","since":"2026-01-13","factor":"product","title":null,"factors":[],"cause":null,"segment":null,"verdict":"drift","comparison":"baseline","psi":7.3203707770671835,"previous_psi":null,"threshold":0.1,"rows":300,"usual_rows":null,"bins":[{"label":"auto","kind":"category","baseline_share":0.498,"current_share":0.0,"drift_share":0.38645420290684357,"rank":2},{"label":"cash","kind":"category","baseline_share":0.502,"current_share":0.44666666666666666,"drift_share":0.0008827753014735247,"rank":3},{"label":"(other)","kind":"other","baseline_share":0.0,"current_share":0.5533333333333333,"drift_share":0.6126630217916829,"rank":1}],"moves":[],"new_values":{"车贷":166},"findings":[],"jumps":[],"usual":null,"surge":null,"why":null,"error":null,"note":null,"models":[],"owners":[],"is_score":false,"is_segment_column":false,"approval":null,"decisions":null,"weight":0.0,"expected":null,"outcome":null,"problem":null,"evidence":null,"url":null}],"monitors":[],"mentions":[],"report_url":null}','unsent','2026-01-14 09:30:00.000000',NULL,1,'Refused with HTTP 410.',NULL);
CREATE TABLE psi_outcomes (
	monitor VARCHAR(128) NOT NULL, 
	outcome VARCHAR(128) NOT NULL, 
	cohort_length VARCHAR(32) NOT NULL, 
	cohort_start DATE NOT NULL, 
	factor VARCHAR(128) NOT NULL, 
	baseline_version INTEGER NOT NULL, 
	"plan" VARCHAR(32) NOT NULL, 
	mature BOOLEAN NOT NULL, 
	settled BOOLEAN NOT NULL, 
	changed_on DATE, 
	counts TEXT, 
	segments TEXT NOT NULL, 
	PRIMARY KEY (monitor, outcome, cohort_length, cohort_start, factor, baseline_version)
);
CREATE TABLE psi_periods (
	monitor VARCHAR(128) NOT NULL, 
	period_length VARCHAR(32) NOT NULL, 
	period_start DATE NOT NULL, 
	row_count BIGINT NOT NULL, 
	"plan" VARCHAR(32) NOT NULL, 
	failures TEXT NOT NULL, 
	counted_at DATETIME NOT NULL, 
	pending INTEGER NOT NULL, 
	alert_state VARCHAR(32), heard TEXT, 
	PRIMARY KEY (monitor, period_length, period_start)
);
INSERT INTO "psi_periods" VALUES('loans','day','2026-01-11',300,'1fdd63a2c4efcb784cb97c3d2835e306','[]','2026-01-14 09:30:00.000000',0,'alerted','[["drift","age",["",""],"severe"],["drift","age",["channel","app"],"covered"],["drift","age",["channel","branch"],"covered"]]');
INSERT INTO "psi_periods" VALUES('loans','day','2026-01-12',300,'2cf43a1c34ae0988674d547d3f33e9c2','[]','2026-01-14 09:30:00.000000',0,'alerted','[["drift","age",["",""],"severe"],["drift","age",["channel","app"],"covered"],["drift","age",["channel","branch"],"covered"]]');
INSERT INTO "psi_periods" VALUES('loans','day','2026-01-13',300,'2cf43a1c34ae0988674d547d3f33e9c2','[]','2026-01-14 09:30:00.000000',0,'alerted','[["drift","age",["",""],"severe"],["drift","age",["channel","app"],"covered"],["drift","age",["channel","branch"],"covered"],["drift","product",["",""],"severe"],["drift","product",["channel","app"],"covered"],["drift","product",["channel","branch"],"covered"]]');
CREATE TABLE psi_replaced (
	monitor VARCHAR(128) NOT NULL, 
	period_length VARCHAR(32) NOT NULL, 
	period_start DATE NOT NULL, 
	number INTEGER NOT NULL, 
	factor VARCHAR(128) NOT NULL, 
	baseline_version INTEGER NOT NULL, 
	row_count BIGINT NOT NULL, 
	replaced_at DATETIME NOT NULL, 
	counts TEXT NOT NULL, 
	PRIMARY KEY (monitor, period_length, period_start, number, factor)
);
CREATE TABLE psi_result_periods (
	id INTEGER NOT NULL, 
	monitor VARCHAR(128) NOT NULL, 
	period_start DATE NOT NULL, 
	period_length VARCHAR(32) NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "psi_result_periods" VALUES(1,'loans','2026-01-11','day');
INSERT INTO "psi_result_periods" VALUES(2,'loans','2026-01-12','day');
INSERT INTO "psi_result_periods" VALUES(3,'loans','2026-01-13','day');
CREATE TABLE psi_result_series (
	id INTEGER NOT NULL, 
	monitor VARCHAR(128) NOT NULL, 
	period_length VARCHAR(32) NOT NULL, 
	factor VARCHAR(128) NOT NULL, 
	segment_column VARCHAR(128) NOT NULL, 
	segment_value VARCHAR(128) NOT NULL, 
	comparison VARCHAR(32) NOT NULL, 
	baseline_version INTEGER NOT NULL, 
	empty_bin_rule VARCHAR(128) NOT NULL, 
	thresholds VARCHAR(128) NOT NULL, 
	baseline_counts TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "psi_result_series" VALUES(1,'loans','day','age','','','baseline',1,'half_row','[0.05, 0.1, 0.25]','[482,1042,1024,452,0,0]');
INSERT INTO "psi_result_series" VALUES(2,'loans','day','age','channel','app','baseline',1,'half_row','[0.05, 0.1, 0.25]','[248,541,494,217,0,0]');
INSERT INTO "psi_result_series" VALUES(3,'loans','day','age','channel','branch','baseline',1,'half_row','[0.05, 0.1, 0.25]','[234,501,530,235,0,0]');
INSERT INTO "psi_result_series" VALUES(4,'loans','day','income','','','baseline',1,'half_row','[0.05, 0.1, 0.25]','[600,600,600,600,600,0,0]');
INSERT INTO "psi_result_series" VALUES(5,'loans','day','income','channel','app','baseline',1,'half_row','[0.05, 0.1, 0.25]','[294,301,303,301,301,0,0]');
INSERT INTO "psi_result_series" VALUES(6,'loans','day','income','channel','branch','baseline',1,'half_row','[0.05, 0.1, 0.25]','[306,299,297,299,299,0,0]');
INSERT INTO "psi_result_series" VALUES(7,'loans','day','product','','','baseline',1,'half_row','[0.05, 0.1, 0.25]','[1494,1506,0,0]');
INSERT INTO "psi_result_series" VALUES(8,'loans','day','product','channel','app','baseline',1,'half_row','[0.05, 0.1, 0.25]','[769,731,0,0]');
INSERT INTO "psi_result_series" VALUES(9,'loans','day','product','channel','branch','baseline',1,'half_row','[0.05, 0.1, 0.25]','[725,775,0,0]');
INSERT INTO "psi_result_series" VALUES(10,'loans','day','age','','','baseline',2,'half_row','[0.05, 0.1, 0.25]','[938,2062,0,0]');
INSERT INTO "psi_result_series" VALUES(11,'loans','day','age','channel','app','baseline',2,'half_row','[0.05, 0.1, 0.25]','[485,1015,0,0]');
INSERT INTO "psi_result_series" VALUES(12,'loans','day','age','channel','branch','baseline',2,'half_row','[0.05, 0.1, 0.25]','[453,1047,0,0]');
INSERT INTO "psi_result_series" VALUES(13,'loans','day','income','','','previous',1,'half_row','[0.05, 0.1, 0.25]','');
INSERT INTO "psi_result_series" VALUES(14,'loans','day','product','','','previous',1,'half_row','[0.05, 0.1, 0.25]','');
INSERT INTO "psi_result_series" VALUES(15,'loans','day','age','','','previous',2,'half_row','[0.05, 0.1, 0.25]','');
CREATE TABLE psi_result_values (
	period_id INTEGER NOT NULL, 
	series_id INTEGER NOT NULL, 
	psi DOUBLE NOT NULL, 
	severity SMALLINT NOT NULL, 
	p_value DOUBLE NOT NULL, 
	row_count BIGINT NOT NULL, 
	top_bin TEXT, 
	top_bin_share DOUBLE NOT NULL, 
	reference_counts TEXT, 
	current_counts TEXT NOT NULL, 
	missing_count BIGINT NOT NULL, 
	below_range BIGINT NOT NULL, 
	above_range BIGINT NOT NULL, 
	approved_count BIGINT NOT NULL, 
	other_values TEXT, 
	PRIMARY KEY (period_id, series_id)
)
 WITHOUT ROWID

;
INSERT INTO "psi_result_values" VALUES(1,1,6.36375592891012420437e-01,3,2.17131491420649446605e-37,300,'≥50',0.382553537462631,NULL,'[9,46,125,120,0,0]',0,0,2,0,NULL);
INSERT INTO "psi_result_values" VALUES(1,2,6.24664472305666240714e-01,3,2.37242505809462782707e-18,150,'<30',3.38398559785268837618e-01,NULL,'[5,23,68,54,0,0]',0,0,1,0,NULL);
INSERT INTO "psi_result_values" VALUES(1,3,6.63639269000555254152e-01,3,1.71381231457029557297e-19,150,'≥50',4.40880165749670815955e-01,NULL,'[4,23,57,66,0,0]',0,0,1,0,NULL);
INSERT INTO "psi_result_values" VALUES(1,4,1.18731059569088109872e-02,0,5.18796036975321617212e-01,300,'5241–7047',4.10639634029056788122e-01,NULL,'[62,51,68,54,65,0,0]',0,0,0,157,NULL);
INSERT INTO "psi_result_values" VALUES(1,5,8.58261956135566300707e-03,0,8.82954578203765105826e-01,150,'≥12212',4.66335787898535136797e-01,NULL,'[33,28,32,31,26,0,0]',0,0,0,76,NULL);
INSERT INTO "psi_result_values" VALUES(1,6,4.89093017857045314622e-02,0,1.54421882934427073807e-01,150,'≥12212',3.29575863880227915014e-01,NULL,'[29,23,36,23,39,0,0]',0,0,0,81,NULL);
INSERT INTO "psi_result_values" VALUES(1,7,2.5688308498054155185e-03,0,4.02585438876632228932e-01,300,'cash',5.10671235041345816796e-01,NULL,'[157,143,0,0]',0,0,0,0,NULL);
INSERT INTO "psi_result_values" VALUES(1,8,1.77898063295124455088e-06,0,0.987573254626308,150,'cash',5.13000003854492625521e-01,NULL,'[77,73,0,0]',0,0,0,0,NULL);
INSERT INTO "psi_result_values" VALUES(1,9,1.0011138356159746815e-02,0,2.42646029431787924046e-01,150,'cash',5.08347256270395231325e-01,NULL,'[80,70,0,0]',0,0,0,0,NULL);
INSERT INTO "psi_result_values" VALUES(2,4,8.21936554490966357622e-03,0,6.91412581773030221476e-01,300,'5241–7047',5.93180563425937057431e-01,NULL,'[58,51,63,67,61,0,0]',0,0,1,157,NULL);
INSERT INTO "psi_result_values" VALUES(2,5,3.50001336187885370154e-02,0,3.11419816626003154169e-01,150,'9102–12212',4.39126822970809904678e-01,NULL,'[24,24,34,39,29,0,0]',0,0,0,82,NULL);
INSERT INTO "psi_result_values" VALUES(2,6,6.25379611011366541573e-03,0,9.31233922038021910694e-01,150,'<5241',3.818755274707313907e-01,NULL,'[34,27,29,28,32,0,0]',0,0,1,75,NULL);
INSERT INTO "psi_result_values" VALUES(2,7,3.14003953689963744705e-03,0,3.54755277513321920501e-01,300,'auto',5.1600837694393419941e-01,NULL,'[141,159,0,0]',0,0,0,0,NULL);
INSERT INTO "psi_result_values" VALUES(2,8,8.47360950949785536601e-03,0,2.82402382886267178108e-01,150,'auto',5.10347943272085213806e-01,NULL,'[70,80,0,0]',0,0,0,0,NULL);
INSERT INTO "psi_result_values" VALUES(2,9,4.00766009270334382791e-04,0,8.15161054241965610245e-01,150,'auto',5.21668113954525725084e-01,NULL,'[71,79,0,0]',0,0,0,0,NULL);
INSERT INTO "psi_result_values" VALUES(2,10,0.475287670999425,3,4.9526186796922176468e-30,300,'<35',8.37633731286118399239e-01,NULL,'[19,281,0,0]',0,0,1,0,NULL);
INSERT INTO "psi_result_values" VALUES(2,11,4.14603995142161285691e-01,3,5.51533652002634704452e-14,150,'<35',8.19705654953853612987e-01,NULL,'[12,138,0,0]',0,0,0,0,NULL);
INSERT INTO "psi_result_values" VALUES(2,12,5.56407691731963915948e-01,3,3.02389372776000976629e-18,150,'<35',8.56941192561891162959e-01,NULL,'[7,143,0,0]',0,0,1,0,NULL);
INSERT INTO "psi_result_values" VALUES(2,13,1.23563182051795138194e-02,0,7.62690638614245908222e-01,300,'9102–12212',7.5648517090134614893e-01,'[62,51,68,54,65,0,0]','[58,51,63,67,61,0,0]',0,0,1,157,NULL);
INSERT INTO "psi_result_values" VALUES(2,14,1.13890926362914153557e-02,0,1.911977843669262489e-01,300,'auto',5.03339670227448854333e-01,'[157,143,0,0]','[141,159,0,0]',0,0,0,0,NULL);
INSERT INTO "psi_result_values" VALUES(3,4,7.25761069161127633786e-03,0,7.39557469460646377257e-01,300,'7047–9102',5.7771881813681225104e-01,NULL,'[54,57,69,58,62,0,0]',0,0,0,153,NULL);
INSERT INTO "psi_result_values" VALUES(3,5,1.8546947311611605702e-02,0,6.39427468661481368528e-01,150,'<5241',3.93912284384767608091e-01,NULL,'[24,32,33,35,26,0,0]',0,0,0,78,NULL);
INSERT INTO "psi_result_values" VALUES(3,6,3.3624544874229909952e-02,0,3.32568188444355428146e-01,150,'9102–12212',3.58926974644470930808e-01,NULL,'[30,25,36,23,36,0,0]',0,0,0,75,NULL);
INSERT INTO "psi_result_values" VALUES(3,7,7.32037077706718353198e+00,3,0.0,300,'(other)',6.12663021791682860239e-01,NULL,'[0,134,166,0]',0,0,0,0,'{"车贷": 166}');
INSERT INTO "psi_result_values" VALUES(3,8,6.84178689776083182039e+00,3,2.55819920627582286223e-203,150,'(other)',6.23944542162927273665e-01,NULL,'[0,64,86,0]',0,0,0,0,NULL);
INSERT INTO "psi_result_values" VALUES(3,9,6.32626682916282945257e+00,3,4.70969319684759061845e-188,150,'(other)',6.21590205452309918499e-01,NULL,'[0,70,80,0]',0,0,0,0,NULL);
INSERT INTO "psi_result_values" VALUES(3,10,4.55438401054966135461e-01,3,7.57653666562176754699e-29,300,'<35',8.34748265416537238436e-01,NULL,'[20,280,0,0]',0,0,2,0,NULL);
INSERT INTO "psi_result_values" VALUES(3,11,5.30100615625933357932e-01,3,1.86121204275826e-17,150,'<35',8.36714103610010195843e-01,NULL,'[9,141,0,0]',0,0,1,0,NULL);
INSERT INTO "psi_result_values" VALUES(3,12,3.88455863470715090368e-01,3,3.38465680498487179583e-13,150,'<35',8.33189866559072900287e-01,NULL,'[11,139,0,0]',0,0,1,0,NULL);
INSERT INTO "psi_result_values" VALUES(3,13,0.00937842445432329,0,8.43018610327670114834e-01,300,'9102–12212',0.461430199327511,'[58,51,63,67,61,0,0]','[54,57,69,58,62,0,0]',0,0,0,153,NULL);
INSERT INTO "psi_result_values" VALUES(3,14,5.85904796959738938255e+00,3,1.44073736572084309059e-191,300,'(other)',5.46590414427401527497e-01,'[141,159,0,0]','[0,134,166,0]',0,0,0,0,'{"车贷": 166}');
INSERT INTO "psi_result_values" VALUES(3,15,1.82861201840154978266e-04,0,8.6845791752938583663e-01,300,'<35',9.3501325725704509395e-01,'[19,281,0,0]','[20,280,0,0]',0,0,2,0,NULL);
CREATE TABLE psi_runs (
	id INTEGER NOT NULL, 
	monitor VARCHAR(128) NOT NULL, 
	kind VARCHAR(32) NOT NULL, 
	release_version VARCHAR(32) NOT NULL, 
	config_hash VARCHAR(32) NOT NULL, 
	started_at DATETIME NOT NULL, 
	finished_at DATETIME, 
	outcome VARCHAR(32) NOT NULL, 
	error TEXT, 
	statements TEXT, failures TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "psi_runs" VALUES(1,'loans','run','0.1.0','9fa78e2f5a14ef4135c14a6c63c15fb7','2026-01-12 09:30:00.000000','2026-01-12 09:30:00.000000','ok',NULL,'SELECT `dt` FROM `loans` WHERE `dt` <> '''' LIMIT 25;
SELECT psi_period, COUNT(*) FROM (SELECT 0 AS psi_period FROM `loans` WHERE ((`dt` >= ''2026-01-01'' AND `dt` < ''2026-01-11'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows GROUP BY psi_period;
SELECT SUBSTR(`dt`, 1, 10), COUNT(*) FROM `loans` GROUP BY SUBSTR(`dt`, 1, 10);
SELECT `age` AS psi_0, `income` AS psi_1, `product` AS psi_2 FROM `loans` WHERE ((`dt` >= ''2026-01-01'' AND `dt` < ''2026-01-11'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'');
SELECT psi_period, psi_value, psi_count FROM (SELECT psi_period, psi_value, psi_count, ROW_NUMBER() OVER (PARTITION BY psi_period ORDER BY psi_count DESC, psi_value) AS psi_rank FROM (SELECT psi_period, psi_value, COUNT(*) AS psi_count FROM (SELECT 0 AS psi_period, (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) AS psi_value FROM `loans` WHERE ((`dt` >= ''2026-01-01'' AND `dt` < ''2026-01-11'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows WHERE NOT ((psi_value IS NULL OR psi_value = '''')) GROUP BY psi_period, psi_value HAVING COUNT(*) >= 1) psi_grouped) psi_ranked WHERE psi_rank <= 50;
SELECT psi_key_1, COUNT(*), COUNT(*) FILTER (WHERE psi_0 < psi_double(''7.485615491867065'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''29.9999999999997'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''39.9999999999996'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''49.9999999999995'')), COUNT(*) FILTER (WHERE psi_0 <= psi_double(''73.22999954223633'')), COUNT(*) FILTER (WHERE psi_0 IS NULL AND CASE typeof(psi_0_text) WHEN ''text'' THEN (psi_0_text IS NULL OR LOWER(TRIM(psi_0_text)) IN ('''', ''nan'')) ELSE psi_0_text IS NULL END), COUNT(*) FILTER (WHERE psi_0 IS NULL), COUNT(*) FILTER (WHERE psi_1 < psi_double(''1153.1920776367188'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''5241.2275605309105'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7046.630282204427'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7999.99999999992'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''9101.939818188055'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''12212.239354208172'')), COUNT(*) FILTER (WHERE psi_1 <= psi_double(''40820.962890625'')), COUNT(*) FILTER (WHERE psi_1 IS NULL AND CASE typeof(psi_1_text) WHEN ''text'' THEN (psi_1_text IS NULL OR LOWER(TRIM(psi_1_text)) IN ('''', ''nan'')) ELSE psi_1_text IS NULL END), COUNT(*) FILTER (WHERE psi_1 IS NULL), COUNT(*) FILTER (WHERE psi_2 = ''auto''), COUNT(*) FILTER (WHERE psi_2 = ''cash''), COUNT(*) FILTER (WHERE (psi_2 IS NULL OR psi_2 = ''''))
FROM (SELECT CASE WHEN ((CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) IS NULL OR (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = '''') THEN 1 WHEN (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = ''app'' THEN 2 WHEN (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = ''branch'' THEN 3 ELSE 0 END AS psi_key_1, CASE typeof(`age`) WHEN ''text'' THEN psi_number(`age`) WHEN ''blob'' THEN NULL ELSE `age` + 0.0 END AS psi_0, `age` AS psi_0_text, CASE typeof(`income`) WHEN ''text'' THEN psi_number(`income`) WHEN ''blob'' THEN NULL ELSE `income` + 0.0 END AS psi_1, `income` AS psi_1_text, (CASE typeof(`product`) WHEN ''text'' THEN `product` WHEN ''null'' THEN NULL ELSE psi_name(`product`) END COLLATE BINARY) AS psi_2
FROM `loans` WHERE ((`dt` >= ''2026-01-01'' AND `dt` < ''2026-01-11'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'') LIMIT -1 OFFSET 0) psi_rows
GROUP BY psi_key_1;
SELECT psi_key_0, COUNT(*), COUNT(*) FILTER (WHERE psi_0 < psi_double(''7.485615491867065'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''29.9999999999997'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''39.9999999999996'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''49.9999999999995'')), COUNT(*) FILTER (WHERE psi_0 <= psi_double(''73.22999954223633'')), COUNT(*) FILTER (WHERE psi_0 IS NULL AND CASE typeof(psi_0_text) WHEN ''text'' THEN (psi_0_text IS NULL OR LOWER(TRIM(psi_0_text)) IN ('''', ''nan'')) ELSE psi_0_text IS NULL END), COUNT(*) FILTER (WHERE psi_0 IS NULL), COUNT(*) FILTER (WHERE psi_1 < psi_double(''1153.1920776367188'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''5241.2275605309105'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7046.630282204427'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7999.99999999992'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''9101.939818188055'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''12212.239354208172'')), COUNT(*) FILTER (WHERE psi_1 <= psi_double(''40820.962890625'')), COUNT(*) FILTER (WHERE psi_1 IS NULL AND CASE typeof(psi_1_text) WHEN ''text'' THEN (psi_1_text IS NULL OR LOWER(TRIM(psi_1_text)) IN ('''', ''nan'')) ELSE psi_1_text IS NULL END), COUNT(*) FILTER (WHERE psi_1 IS NULL), COUNT(*) FILTER (WHERE psi_2 = ''auto''), COUNT(*) FILTER (WHERE psi_2 = ''cash''), COUNT(*) FILTER (WHERE (psi_2 IS NULL OR psi_2 = ''''))
FROM (SELECT CASE WHEN `dt` < ''2026-01-06'' THEN CASE WHEN `dt` < ''2026-01-03'' THEN CASE WHEN `dt` < ''2026-01-02'' THEN 0 ELSE 1 END ELSE CASE WHEN `dt` < ''2026-01-04'' THEN 2 ELSE CASE WHEN `dt` < ''2026-01-05'' THEN 3 ELSE 4 END END END ELSE CASE WHEN `dt` < ''2026-01-08'' THEN CASE WHEN `dt` < ''2026-01-07'' THEN 5 ELSE 6 END ELSE CASE WHEN `dt` < ''2026-01-09'' THEN 7 ELSE CASE WHEN `dt` < ''2026-01-10'' THEN 8 ELSE 9 END END END END AS psi_key_0, CASE typeof(`age`) WHEN ''text'' THEN psi_number(`age`) WHEN ''blob'' THEN NULL ELSE `age` + 0.0 END AS psi_0, `age` AS psi_0_text, CASE typeof(`income`) WHEN ''text'' THEN psi_number(`income`) WHEN ''blob'' THEN NULL ELSE `income` + 0.0 END AS psi_1, `income` AS psi_1_text, (CASE typeof(`product`) WHEN ''text'' THEN `product` WHEN ''null'' THEN NULL ELSE psi_name(`product`) END COLLATE BINARY) AS psi_2
FROM `loans` WHERE ((`dt` >= ''2026-01-01'' AND `dt` < ''2026-01-11'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'') LIMIT -1 OFFSET 0) psi_rows
GROUP BY psi_key_0;
SELECT psi_period, COUNT(*) FROM (SELECT 0 AS psi_period FROM `loans` WHERE ((`dt` >= ''2026-01-11'' AND `dt` < ''2026-01-12'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows GROUP BY psi_period;
SELECT psi_period, psi_value, psi_count FROM (SELECT psi_period, psi_value, psi_count, ROW_NUMBER() OVER (PARTITION BY psi_period ORDER BY psi_count DESC, psi_value) AS psi_rank FROM (SELECT psi_period, psi_value, COUNT(*) AS psi_count FROM (SELECT 0 AS psi_period, (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) AS psi_value FROM `loans` WHERE ((`dt` >= ''2026-01-11'' AND `dt` < ''2026-01-12'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows WHERE NOT ((psi_value IS NULL OR psi_value = '''')) GROUP BY psi_period, psi_value HAVING COUNT(*) >= 1) psi_grouped) psi_ranked WHERE psi_rank <= 50;
SELECT psi_key_1, COUNT(*), COUNT(*) FILTER (WHERE psi_0 < psi_double(''7.485615491867065'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''29.9999999999997'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''39.9999999999996'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''49.9999999999995'')), COUNT(*) FILTER (WHERE psi_0 <= psi_double(''73.22999954223633'')), COUNT(*) FILTER (WHERE psi_0 IS NULL AND CASE typeof(psi_0_text) WHEN ''text'' THEN (psi_0_text IS NULL OR LOWER(TRIM(psi_0_text)) IN ('''', ''nan'')) ELSE psi_0_text IS NULL END), COUNT(*) FILTER (WHERE psi_0 IS NULL), COUNT(*) FILTER (WHERE psi_1 < psi_double(''1153.1920776367188'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''5241.2275605309105'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7046.630282204427'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7999.99999999992'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''9101.939818188055'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''12212.239354208172'')), COUNT(*) FILTER (WHERE psi_1 <= psi_double(''40820.962890625'')), COUNT(*) FILTER (WHERE psi_1 IS NULL AND CASE typeof(psi_1_text) WHEN ''text'' THEN (psi_1_text IS NULL OR LOWER(TRIM(psi_1_text)) IN ('''', ''nan'')) ELSE psi_1_text IS NULL END), COUNT(*) FILTER (WHERE psi_1 IS NULL), COUNT(*) FILTER (WHERE psi_2 = ''auto''), COUNT(*) FILTER (WHERE psi_2 = ''cash''), COUNT(*) FILTER (WHERE (psi_2 IS NULL OR psi_2 = ''''))
FROM (SELECT CASE WHEN ((CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) IS NULL OR (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = '''') THEN 1 WHEN (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = ''app'' THEN 2 WHEN (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = ''branch'' THEN 3 ELSE 0 END AS psi_key_1, CASE typeof(`age`) WHEN ''text'' THEN psi_number(`age`) WHEN ''blob'' THEN NULL ELSE `age` + 0.0 END AS psi_0, `age` AS psi_0_text, CASE typeof(`income`) WHEN ''text'' THEN psi_number(`income`) WHEN ''blob'' THEN NULL ELSE `income` + 0.0 END AS psi_1, `income` AS psi_1_text, (CASE typeof(`product`) WHEN ''text'' THEN `product` WHEN ''null'' THEN NULL ELSE psi_name(`product`) END COLLATE BINARY) AS psi_2
FROM `loans` WHERE ((`dt` >= ''2026-01-11'' AND `dt` < ''2026-01-12'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'') LIMIT -1 OFFSET 0) psi_rows
GROUP BY psi_key_1;
SELECT COUNT(*) FROM `loans` WHERE (`dt` IS NULL OR `dt` < ''1971-01-01'' OR `dt` >= ''2099-01-01'' OR (`dt` >= ''2025-12-39'' AND `dt` < ''2026-01-01'') OR (`dt` >= ''2026-12-39'' AND `dt` < ''2027-01-01''));
SELECT COUNT(*) FROM `loans` WHERE ((`dt` >= ''2026-1-11'' AND `dt` < ''2026-1-11Z'' AND (`dt` = ''2026-1-11'' OR `dt` LIKE ''2026-1-11 %'')))','[]');
INSERT INTO "psi_runs" VALUES(2,'loans','run','0.1.0','9fa78e2f5a14ef4135c14a6c63c15fb7','2026-01-13 09:30:00.000000','2026-01-13 09:30:00.000000','ok',NULL,'SELECT `dt` FROM `loans` WHERE `dt` <> '''' LIMIT 25;
SELECT psi_period, COUNT(*) FROM (SELECT 0 AS psi_period FROM `loans` WHERE ((`dt` >= ''2026-01-01'' AND `dt` < ''2026-01-11'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows GROUP BY psi_period;
SELECT SUBSTR(`dt`, 1, 10), COUNT(*) FROM `loans` GROUP BY SUBSTR(`dt`, 1, 10);
SELECT psi_key_0, COUNT(*), COUNT(*) FILTER (WHERE psi_0 < psi_double(''7.485615491867065'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''34.99999999999965'')), COUNT(*) FILTER (WHERE psi_0 <= psi_double(''73.22999954223633'')), COUNT(*) FILTER (WHERE psi_0 IS NULL AND CASE typeof(psi_0_text) WHEN ''text'' THEN (psi_0_text IS NULL OR LOWER(TRIM(psi_0_text)) IN ('''', ''nan'')) ELSE psi_0_text IS NULL END), COUNT(*) FILTER (WHERE psi_0 IS NULL)
FROM (SELECT CASE WHEN `dt` < ''2026-01-06'' THEN CASE WHEN `dt` < ''2026-01-03'' THEN CASE WHEN `dt` < ''2026-01-02'' THEN 0 ELSE 1 END ELSE CASE WHEN `dt` < ''2026-01-04'' THEN 2 ELSE CASE WHEN `dt` < ''2026-01-05'' THEN 3 ELSE 4 END END END ELSE CASE WHEN `dt` < ''2026-01-08'' THEN CASE WHEN `dt` < ''2026-01-07'' THEN 5 ELSE 6 END ELSE CASE WHEN `dt` < ''2026-01-09'' THEN 7 ELSE CASE WHEN `dt` < ''2026-01-10'' THEN 8 ELSE 9 END END END END AS psi_key_0, CASE typeof(`age`) WHEN ''text'' THEN psi_number(`age`) WHEN ''blob'' THEN NULL ELSE `age` + 0.0 END AS psi_0, `age` AS psi_0_text
FROM `loans` WHERE ((`dt` >= ''2026-01-01'' AND `dt` < ''2026-01-11'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'') LIMIT -1 OFFSET 0) psi_rows
GROUP BY psi_key_0;
SELECT psi_period, COUNT(*) FROM (SELECT 0 AS psi_period FROM `loans` WHERE ((`dt` >= ''2026-01-11'' AND `dt` < ''2026-01-12'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows GROUP BY psi_period;
SELECT psi_period, psi_value, psi_count FROM (SELECT psi_period, psi_value, psi_count, ROW_NUMBER() OVER (PARTITION BY psi_period ORDER BY psi_count DESC, psi_value) AS psi_rank FROM (SELECT psi_period, psi_value, COUNT(*) AS psi_count FROM (SELECT 0 AS psi_period, (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) AS psi_value FROM `loans` WHERE ((`dt` >= ''2026-01-11'' AND `dt` < ''2026-01-12'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows WHERE NOT ((psi_value IS NULL OR psi_value = '''')) GROUP BY psi_period, psi_value HAVING COUNT(*) >= 1) psi_grouped) psi_ranked WHERE psi_rank <= 50;
SELECT psi_key_1, COUNT(*), COUNT(*) FILTER (WHERE psi_0 < psi_double(''7.485615491867065'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''29.9999999999997'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''39.9999999999996'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''49.9999999999995'')), COUNT(*) FILTER (WHERE psi_0 <= psi_double(''73.22999954223633'')), COUNT(*) FILTER (WHERE psi_0 IS NULL AND CASE typeof(psi_0_text) WHEN ''text'' THEN (psi_0_text IS NULL OR LOWER(TRIM(psi_0_text)) IN ('''', ''nan'')) ELSE psi_0_text IS NULL END), COUNT(*) FILTER (WHERE psi_0 IS NULL), COUNT(*) FILTER (WHERE psi_1 < psi_double(''1153.1920776367188'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''5241.2275605309105'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7046.630282204427'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7999.99999999992'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''9101.939818188055'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''12212.239354208172'')), COUNT(*) FILTER (WHERE psi_1 <= psi_double(''40820.962890625'')), COUNT(*) FILTER (WHERE psi_1 IS NULL AND CASE typeof(psi_1_text) WHEN ''text'' THEN (psi_1_text IS NULL OR LOWER(TRIM(psi_1_text)) IN ('''', ''nan'')) ELSE psi_1_text IS NULL END), COUNT(*) FILTER (WHERE psi_1 IS NULL), COUNT(*) FILTER (WHERE psi_2 = ''auto''), COUNT(*) FILTER (WHERE psi_2 = ''cash''), COUNT(*) FILTER (WHERE (psi_2 IS NULL OR psi_2 = ''''))
FROM (SELECT CASE WHEN ((CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) IS NULL OR (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = '''') THEN 1 WHEN (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = ''app'' THEN 2 WHEN (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = ''branch'' THEN 3 ELSE 0 END AS psi_key_1, CASE typeof(`age`) WHEN ''text'' THEN psi_number(`age`) WHEN ''blob'' THEN NULL ELSE `age` + 0.0 END AS psi_0, `age` AS psi_0_text, CASE typeof(`income`) WHEN ''text'' THEN psi_number(`income`) WHEN ''blob'' THEN NULL ELSE `income` + 0.0 END AS psi_1, `income` AS psi_1_text, (CASE typeof(`product`) WHEN ''text'' THEN `product` WHEN ''null'' THEN NULL ELSE psi_name(`product`) END COLLATE BINARY) AS psi_2
FROM `loans` WHERE ((`dt` >= ''2026-01-11'' AND `dt` < ''2026-01-12'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'') LIMIT -1 OFFSET 0) psi_rows
GROUP BY psi_key_1;
SELECT psi_period, COUNT(*) FROM (SELECT 0 AS psi_period FROM `loans` WHERE ((`dt` >= ''2026-01-12'' AND `dt` < ''2026-01-13'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows GROUP BY psi_period;
SELECT psi_period, psi_value, psi_count FROM (SELECT psi_period, psi_value, psi_count, ROW_NUMBER() OVER (PARTITION BY psi_period ORDER BY psi_count DESC, psi_value) AS psi_rank FROM (SELECT psi_period, psi_value, COUNT(*) AS psi_count FROM (SELECT 0 AS psi_period, (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) AS psi_value FROM `loans` WHERE ((`dt` >= ''2026-01-12'' AND `dt` < ''2026-01-13'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows WHERE NOT ((psi_value IS NULL OR psi_value = '''')) GROUP BY psi_period, psi_value HAVING COUNT(*) >= 1) psi_grouped) psi_ranked WHERE psi_rank <= 50;
SELECT psi_key_1, COUNT(*), COUNT(*) FILTER (WHERE psi_0 < psi_double(''7.485615491867065'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''34.99999999999965'')), COUNT(*) FILTER (WHERE psi_0 <= psi_double(''73.22999954223633'')), COUNT(*) FILTER (WHERE psi_0 IS NULL AND CASE typeof(psi_0_text) WHEN ''text'' THEN (psi_0_text IS NULL OR LOWER(TRIM(psi_0_text)) IN ('''', ''nan'')) ELSE psi_0_text IS NULL END), COUNT(*) FILTER (WHERE psi_0 IS NULL), COUNT(*) FILTER (WHERE psi_1 < psi_double(''1153.1920776367188'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''5241.2275605309105'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7046.630282204427'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7999.99999999992'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''9101.939818188055'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''12212.239354208172'')), COUNT(*) FILTER (WHERE psi_1 <= psi_double(''40820.962890625'')), COUNT(*) FILTER (WHERE psi_1 IS NULL AND CASE typeof(psi_1_text) WHEN ''text'' THEN (psi_1_text IS NULL OR LOWER(TRIM(psi_1_text)) IN ('''', ''nan'')) ELSE psi_1_text IS NULL END), COUNT(*) FILTER (WHERE psi_1 IS NULL), COUNT(*) FILTER (WHERE psi_2 = ''auto''), COUNT(*) FILTER (WHERE psi_2 = ''cash''), COUNT(*) FILTER (WHERE (psi_2 IS NULL OR psi_2 = ''''))
FROM (SELECT CASE WHEN ((CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) IS NULL OR (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = '''') THEN 1 WHEN (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = ''app'' THEN 2 WHEN (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = ''branch'' THEN 3 ELSE 0 END AS psi_key_1, CASE typeof(`age`) WHEN ''text'' THEN psi_number(`age`) WHEN ''blob'' THEN NULL ELSE `age` + 0.0 END AS psi_0, `age` AS psi_0_text, CASE typeof(`income`) WHEN ''text'' THEN psi_number(`income`) WHEN ''blob'' THEN NULL ELSE `income` + 0.0 END AS psi_1, `income` AS psi_1_text, (CASE typeof(`product`) WHEN ''text'' THEN `product` WHEN ''null'' THEN NULL ELSE psi_name(`product`) END COLLATE BINARY) AS psi_2
FROM `loans` WHERE ((`dt` >= ''2026-01-12'' AND `dt` < ''2026-01-13'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'') LIMIT -1 OFFSET 0) psi_rows
GROUP BY psi_key_1;
SELECT COUNT(*) FROM `loans` WHERE (`dt` IS NULL OR `dt` < ''1971-01-01'' OR `dt` >= ''2099-01-01'' OR (`dt` >= ''2025-12-39'' AND `dt` < ''2026-01-01'') OR (`dt` >= ''2026-12-39'' AND `dt` < ''2027-01-01''));
SELECT COUNT(*) FROM `loans` WHERE ((`dt` >= ''2026-1-12'' AND `dt` < ''2026-1-12Z'' AND (`dt` = ''2026-1-12'' OR `dt` LIKE ''2026-1-12 %'')))','[]');
INSERT INTO "psi_runs" VALUES(3,'loans','run','0.1.0','9fa78e2f5a14ef4135c14a6c63c15fb7','2026-01-14 09:30:00.000000','2026-01-14 09:30:00.000000','ok',NULL,'SELECT `dt` FROM `loans` WHERE `dt` <> '''' LIMIT 25;
SELECT psi_period, COUNT(*) FROM (SELECT CASE WHEN `dt` < ''2026-01-12'' THEN 0 ELSE 1 END AS psi_period FROM `loans` WHERE ((`dt` >= ''2026-01-11'' AND `dt` < ''2026-01-13'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows GROUP BY psi_period;
SELECT psi_period, COUNT(*) FROM (SELECT 0 AS psi_period FROM `loans` WHERE ((`dt` >= ''2026-01-11'' AND `dt` < ''2026-01-12'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows GROUP BY psi_period;
SELECT psi_period, psi_value, psi_count FROM (SELECT psi_period, psi_value, psi_count, ROW_NUMBER() OVER (PARTITION BY psi_period ORDER BY psi_count DESC, psi_value) AS psi_rank FROM (SELECT psi_period, psi_value, COUNT(*) AS psi_count FROM (SELECT 0 AS psi_period, (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) AS psi_value FROM `loans` WHERE ((`dt` >= ''2026-01-11'' AND `dt` < ''2026-01-12'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows WHERE NOT ((psi_value IS NULL OR psi_value = '''')) GROUP BY psi_period, psi_value HAVING COUNT(*) >= 1) psi_grouped) psi_ranked WHERE psi_rank <= 50;
SELECT psi_key_1, COUNT(*), COUNT(*) FILTER (WHERE psi_0 < psi_double(''7.485615491867065'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''29.9999999999997'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''39.9999999999996'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''49.9999999999995'')), COUNT(*) FILTER (WHERE psi_0 <= psi_double(''73.22999954223633'')), COUNT(*) FILTER (WHERE psi_0 IS NULL AND CASE typeof(psi_0_text) WHEN ''text'' THEN (psi_0_text IS NULL OR LOWER(TRIM(psi_0_text)) IN ('''', ''nan'')) ELSE psi_0_text IS NULL END), COUNT(*) FILTER (WHERE psi_0 IS NULL), COUNT(*) FILTER (WHERE psi_1 < psi_double(''1153.1920776367188'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''5241.2275605309105'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7046.630282204427'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7999.99999999992'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''9101.939818188055'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''12212.239354208172'')), COUNT(*) FILTER (WHERE psi_1 <= psi_double(''40820.962890625'')), COUNT(*) FILTER (WHERE psi_1 IS NULL AND CASE typeof(psi_1_text) WHEN ''text'' THEN (psi_1_text IS NULL OR LOWER(TRIM(psi_1_text)) IN ('''', ''nan'')) ELSE psi_1_text IS NULL END), COUNT(*) FILTER (WHERE psi_1 IS NULL), COUNT(*) FILTER (WHERE psi_2 = ''auto''), COUNT(*) FILTER (WHERE psi_2 = ''cash''), COUNT(*) FILTER (WHERE (psi_2 IS NULL OR psi_2 = ''''))
FROM (SELECT CASE WHEN ((CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) IS NULL OR (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = '''') THEN 1 WHEN (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = ''app'' THEN 2 WHEN (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = ''branch'' THEN 3 ELSE 0 END AS psi_key_1, CASE typeof(`age`) WHEN ''text'' THEN psi_number(`age`) WHEN ''blob'' THEN NULL ELSE `age` + 0.0 END AS psi_0, `age` AS psi_0_text, CASE typeof(`income`) WHEN ''text'' THEN psi_number(`income`) WHEN ''blob'' THEN NULL ELSE `income` + 0.0 END AS psi_1, `income` AS psi_1_text, (CASE typeof(`product`) WHEN ''text'' THEN `product` WHEN ''null'' THEN NULL ELSE psi_name(`product`) END COLLATE BINARY) AS psi_2
FROM `loans` WHERE ((`dt` >= ''2026-01-11'' AND `dt` < ''2026-01-12'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'') LIMIT -1 OFFSET 0) psi_rows
GROUP BY psi_key_1;
SELECT psi_period, COUNT(*) FROM (SELECT CASE WHEN `dt` < ''2026-01-13'' THEN 0 ELSE 1 END AS psi_period FROM `loans` WHERE ((`dt` >= ''2026-01-12'' AND `dt` < ''2026-01-14'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows GROUP BY psi_period;
SELECT psi_period, psi_value, psi_count FROM (SELECT psi_period, psi_value, psi_count, ROW_NUMBER() OVER (PARTITION BY psi_period ORDER BY psi_count DESC, psi_value) AS psi_rank FROM (SELECT psi_period, psi_value, COUNT(*) AS psi_count FROM (SELECT CASE WHEN `dt` < ''2026-01-13'' THEN 0 ELSE 1 END AS psi_period, (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) AS psi_value FROM `loans` WHERE ((`dt` >= ''2026-01-12'' AND `dt` < ''2026-01-14'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows WHERE NOT ((psi_value IS NULL OR psi_value = '''')) GROUP BY psi_period, psi_value HAVING COUNT(*) >= 1) psi_grouped) psi_ranked WHERE psi_rank <= 50;
SELECT psi_key_0, psi_key_1, COUNT(*), COUNT(*) FILTER (WHERE psi_0 < psi_double(''7.485615491867065'')), COUNT(*) FILTER (WHERE psi_0 < psi_double(''34.99999999999965'')), COUNT(*) FILTER (WHERE psi_0 <= psi_double(''73.22999954223633'')), COUNT(*) FILTER (WHERE psi_0 IS NULL AND CASE typeof(psi_0_text) WHEN ''text'' THEN (psi_0_text IS NULL OR LOWER(TRIM(psi_0_text)) IN ('''', ''nan'')) ELSE psi_0_text IS NULL END), COUNT(*) FILTER (WHERE psi_0 IS NULL), COUNT(*) FILTER (WHERE psi_1 < psi_double(''1153.1920776367188'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''5241.2275605309105'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7046.630282204427'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''7999.99999999992'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''9101.939818188055'')), COUNT(*) FILTER (WHERE psi_1 < psi_double(''12212.239354208172'')), COUNT(*) FILTER (WHERE psi_1 <= psi_double(''40820.962890625'')), COUNT(*) FILTER (WHERE psi_1 IS NULL AND CASE typeof(psi_1_text) WHEN ''text'' THEN (psi_1_text IS NULL OR LOWER(TRIM(psi_1_text)) IN ('''', ''nan'')) ELSE psi_1_text IS NULL END), COUNT(*) FILTER (WHERE psi_1 IS NULL), COUNT(*) FILTER (WHERE psi_2 = ''auto''), COUNT(*) FILTER (WHERE psi_2 = ''cash''), COUNT(*) FILTER (WHERE (psi_2 IS NULL OR psi_2 = ''''))
FROM (SELECT CASE WHEN `dt` < ''2026-01-13'' THEN 0 ELSE 1 END AS psi_key_0, CASE WHEN ((CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) IS NULL OR (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = '''') THEN 1 WHEN (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = ''app'' THEN 2 WHEN (CASE typeof(`channel`) WHEN ''text'' THEN `channel` WHEN ''null'' THEN NULL ELSE psi_name(`channel`) END COLLATE BINARY) = ''branch'' THEN 3 ELSE 0 END AS psi_key_1, CASE typeof(`age`) WHEN ''text'' THEN psi_number(`age`) WHEN ''blob'' THEN NULL ELSE `age` + 0.0 END AS psi_0, `age` AS psi_0_text, CASE typeof(`income`) WHEN ''text'' THEN psi_number(`income`) WHEN ''blob'' THEN NULL ELSE `income` + 0.0 END AS psi_1, `income` AS psi_1_text, (CASE typeof(`product`) WHEN ''text'' THEN `product` WHEN ''null'' THEN NULL ELSE psi_name(`product`) END COLLATE BINARY) AS psi_2
FROM `loans` WHERE ((`dt` >= ''2026-01-12'' AND `dt` < ''2026-01-14'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'') LIMIT -1 OFFSET 0) psi_rows
GROUP BY psi_key_0, psi_key_1;
SELECT psi_period, psi_value, psi_count FROM (SELECT psi_period, psi_value, psi_count, ROW_NUMBER() OVER (PARTITION BY psi_period ORDER BY psi_count DESC, psi_value) AS psi_rank FROM (SELECT psi_period, psi_value, COUNT(*) AS psi_count FROM (SELECT CASE WHEN `dt` < ''2026-01-13'' THEN 0 ELSE 1 END AS psi_period, (CASE typeof(`product`) WHEN ''text'' THEN `product` WHEN ''null'' THEN NULL ELSE psi_name(`product`) END COLLATE BINARY) AS psi_value FROM `loans` WHERE ((`dt` >= ''2026-01-12'' AND `dt` < ''2026-01-14'') AND `dt` LIKE ''____-__-__%'' AND `dt` NOT LIKE ''_________ %'')) psi_rows WHERE NOT ((psi_value IS NULL OR psi_value = '''') OR psi_value = ''auto'' OR psi_value = ''cash'') GROUP BY psi_period, psi_value HAVING COUNT(*) >= 10) psi_grouped) psi_ranked WHERE psi_rank <= 5;
SELECT COUNT(*) FROM `loans` WHERE (`dt` IS NULL OR `dt` < ''1971-01-01'' OR `dt` >= ''2099-01-01'' OR (`dt` >= ''2025-12-39'' AND `dt` < ''2026-01-01'') OR (`dt` >= ''2026-12-39'' AND `dt` < ''2027-01-01''));
SELECT COUNT(*) FROM `loans` WHERE ((`dt` >= ''2026-1-13'' AND `dt` < ''2026-1-13Z'' AND (`dt` = ''2026-1-13'' OR `dt` LIKE ''2026-1-13 %'')))','[]');
CREATE TABLE psi_schema_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT psi_schema_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "psi_schema_version" VALUES('0009');
CREATE TABLE psi_silences (
	id INTEGER NOT NULL, 
	monitor VARCHAR(128), 
	factor VARCHAR(128), 
	ends_at DATETIME NOT NULL, 
	reason TEXT NOT NULL, 
	author TEXT NOT NULL, starts_at DATETIME, kind VARCHAR(32), monitors TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "psi_silences" VALUES(1,NULL,'income','2026-01-20 09:30:00.000000','known change','risk-team',NULL,NULL,'["loans"]');
CREATE INDEX psi_runs_by_monitor ON psi_runs (monitor, id);
CREATE INDEX psi_incidents_by_status ON psi_incidents (status, monitor);
CREATE INDEX psi_outbox_by_status ON psi_outbox (status);
CREATE UNIQUE INDEX psi_result_periods_by_start ON psi_result_periods (monitor, period_start, period_length);
CREATE INDEX psi_result_series_by_factor ON psi_result_series (monitor, factor, segment_column, segment_value);
CREATE VIEW psi_history AS
    SELECT p.monitor, p.period_length, p.period_start, s.factor, s.segment_column, s.segment_value, s.comparison,
        s.baseline_version, v.psi, CASE v.severity WHEN 0 THEN 'stable' WHEN 1 THEN 'slight' WHEN 2 THEN 'moderate' ELSE 'severe' END AS severity, v.p_value, v.row_count,
        CAST(v.missing_count AS DOUBLE) / v.row_count AS missing_rate, v.top_bin, v.top_bin_share,
        REPLACE(COALESCE(v.reference_counts, s.baseline_counts), ',', ', ') AS baseline_counts,
        REPLACE(v.current_counts, ',', ', ') AS current_counts,
        v.missing_count, v.below_range, v.above_range, v.approved_count, v.other_values, s.empty_bin_rule, s.thresholds
    FROM psi_result_periods p CROSS JOIN psi_result_series s CROSS JOIN psi_result_values v
    WHERE s.monitor = p.monitor AND s.period_length = p.period_length AND v.period_id = p.id AND v.series_id = s.id;
COMMIT;
